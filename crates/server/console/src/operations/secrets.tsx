import { call } from "../api/client.ts";
import type { Secret } from "../api/oversight.ts";
import { useOperation } from "../api/use-query.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field, type Fields } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const COLUMNS: Column<Secret>[] = [
  { name: "Name", look: "name", cell: ({ name }) => <code>{name}</code> },
  {
    name: "May be sent to",
    look: "fill extra",
    cell: ({ hosts }) => hosts.join(", ") || <span class="muted">No host</span>,
  },
  { name: "In a body", look: "extra", cell: ({ inBody }) => (inBody ? "Yes" : "No") },
  { name: "Set", look: "extra", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
  {
    name: "",
    look: "end",
    cell: (secret) => (
      <div class="row end">
        <SetButton old={secret} />
        <RemoveButton name={secret.name} />
      </div>
    ),
  },
];

export function Secrets() {
  const query = useOperation("secret_list", {});
  return (
    <>
      <div class="toolbar apart">
        <span class="muted">A value can be set, and never read: not here, and not by the script that sends it.</span>
        <SetButton />
      </div>
      <Loaded query={query}>
        {({ secrets }) =>
          secrets.length > 0 ? (
            <PagedTable label="Secrets" rows={secrets} columns={COLUMNS} keyOf={({ name }) => name} />
          ) : (
            <Empty icon="key" title="No secrets yet" command="toolwright secret set API_KEY --host api.example.com">
              A secret is an API key that is put into a request as it leaves, and only for the hosts that you name.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function SetButton({ old }: { old?: Secret }) {
  async function set(fields: Fields) {
    const name = old?.name ?? fields.text("name") ?? "";
    const hosts = fields
      .raw("hosts")
      .split(/[\s,]+/)
      .filter(Boolean);
    await call("secret_set", { name, hosts, value: fields.raw("value"), inBody: fields.raw("inBody") !== "" });
    return `${name} is set.`;
  }
  const [label, look, title] = old
    ? ["Replace", "small", `Replace ${old.name}`]
    : ["New secret", "primary", "New secret"];
  return (
    <DialogButton label={label} look={look} title={title} verb="Save" act={set}>
      {!old && (
        <Field label="Name" hint="As a script's grants have it. A secret of the same name is replaced.">
          <input name="name" class="mono" autocomplete="off" required />
        </Field>
      )}
      <Field label="Value">
        <input name="value" type="password" autocomplete="new-password" required />
      </Field>
      <Field
        label="Hosts"
        hint="The only ones that it may be sent to, with commas between. A webhook's secret needs none."
      >
        <input name="hosts" autocomplete="off" autocapitalize="off" defaultValue={old?.hosts.join(", ")} />
      </Field>
      <label class="row">
        <input type="checkbox" name="inBody" defaultChecked={old?.inBody} />
        It may go in a request's body too
      </label>
    </DialogButton>
  );
}

function RemoveButton({ name }: { name: string }) {
  const remove = () => call("secret_remove", { name }).then(() => `${name} is removed.`);
  return (
    <DialogButton label="Remove" look="small" title={`Remove ${name}`} verb="Remove" isDangerous act={remove}>
      <p class="muted">Requests that need it will fail until it is set again.</p>
    </DialogButton>
  );
}
