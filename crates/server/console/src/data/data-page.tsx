import { NotFound } from "../shell/not-found.tsx";
import { href } from "../shell/router.ts";
import { PageHeader, Tabs } from "../ui/page.tsx";
import { ReadModels } from "./read-models.tsx";
import { Stored } from "./stored.tsx";

const TABS = { "read-models": "Read models", artifacts: "Artifacts", records: "Records" };

export function DataPage({ tab = "read-models", id }: { tab: string | undefined; id: string | undefined }) {
  const links = Object.entries(TABS).map(([key, label]) => ({
    label,
    href: href(["data", key]),
    isCurrent: key === tab,
  }));
  return (
    <>
      <PageHeader title="Data">What outlasts a run.</PageHeader>
      <Tabs label="Data" links={links} />
      {tab === "read-models" ? (
        <ReadModels id={id} />
      ) : tab === "artifacts" || tab === "records" ? (
        <Stored key={tab} kind={tab} id={id} />
      ) : (
        <NotFound />
      )}
    </>
  );
}
