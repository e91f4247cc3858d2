import { NotFound } from "../shell/not-found.tsx";
import { href } from "../shell/router.ts";
import { PageHeader, Tabs } from "../ui/page.tsx";
import { AuditLog } from "./audit.tsx";
import { Secrets } from "./secrets.tsx";
import { Tokens } from "./tokens.tsx";
import { UsageTab } from "./usage.tsx";

const TABS = [
  { key: "usage", label: "Usage and halts", View: UsageTab },
  { key: "audit", label: "Audit log", View: AuditLog },
  { key: "tokens", label: "Tokens", View: Tokens },
  { key: "secrets", label: "Secrets", View: Secrets },
];

export function OperationsPage({ tab = "usage" }: { tab: string | undefined }) {
  const View = TABS.find(({ key }) => key === tab)?.View ?? NotFound;
  const links = TABS.map(({ key, label }) => ({ label, href: href(["operations", key]), isCurrent: key === tab }));
  return (
    <>
      <PageHeader title="Operations">What this scope may use, who may use it, and how to stop it.</PageHeader>
      <Tabs label="Operations" links={links} />
      <View />
    </>
  );
}
