import { useState } from "preact/hooks";
import { call } from "../api/client.ts";
import type { Token } from "../api/oversight.ts";
import { useOperation } from "../api/use-query.ts";
import type { Role } from "../api/values.ts";
import { shortId, words } from "../text/format.ts";
import { Badge } from "../ui/badge.tsx";
import { CopyButton } from "../ui/command.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field, type Fields } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const ROLES: Record<Role, string> = {
  user: "User: calls tools and runs workflows",
  author: "Author: also writes and promotes them",
  operator: "Operator: also approves, and manages all this",
};
const LIFETIMES = { "In 30 days": 30, "In a day": 1, "In a year": 365, Never: 0 };

const COLUMNS: Column<Token>[] = [
  { name: "Label", look: "fill", cell: ({ label }) => label ?? <span class="muted">None</span> },
  { name: "Role", cell: ({ role }) => <Badge tone={role === "operator" ? "warn" : "plain"}>{words(role)}</Badge> },
  {
    name: "Id",
    look: "extra",
    cell: ({ id }) => (
      <code class="muted" title={id}>
        {shortId(id)}
      </code>
    ),
  },
  { name: "Created", look: "extra", cell: ({ createdAt }) => <Time at={createdAt} /> },
  { name: "Expires", look: "extra", cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "Never") },
  { name: "", look: "end", cell: (token) => <RevokeButton token={token} /> },
];

export function Tokens() {
  const query = useOperation("token_list", {});
  const [created, setCreated] = useState<string>();

  async function create(fields: Fields) {
    const days = Number(fields.text("days"));
    const expiresAt = days ? new Date(Date.now() + days * 86_400_000).toISOString() : undefined;
    setCreated(
      (await call("token_create", { role: fields.raw("role") as Role, label: fields.text("label"), expiresAt })).token,
    );
    return undefined;
  }

  return (
    <>
      <div class="toolbar apart">
        <span class="muted">Give an agent an author's token, and keep an operator's for people.</span>
        <DialogButton label="New token" look="primary" title="New token" verb="Create" act={create}>
          <Field label="Label" aside="optional" hint="It names the holder in the audit log.">
            <input name="label" autocomplete="off" />
          </Field>
          <Field label="Role">
            <select name="role">
              {Object.entries(ROLES).map(([role, about]) => (
                <option value={role}>{about}</option>
              ))}
            </select>
          </Field>
          <Field label="Expires">
            <select name="days">
              {Object.entries(LIFETIMES).map(([label, days]) => (
                <option value={days}>{label}</option>
              ))}
            </select>
          </Field>
        </DialogButton>
      </div>
      {created && (
        <Notice
          tone="good"
          title="Copy the token now. It is not shown again."
          action={<CopyButton text={created} label="Copy the token" />}
        >
          <code class="whole">{created}</code>
        </Notice>
      )}
      <Loaded query={query}>
        {({ tokens }) =>
          tokens.length > 0 ? (
            <PagedTable label="Tokens" rows={tokens.toReversed()} columns={COLUMNS} keyOf={({ id }) => id} />
          ) : (
            <Empty icon="key" title="No tokens yet" command="toolwright token create --role author">
              Each client of the HTTP API or of MCP over HTTP needs one.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function RevokeButton({ token: { id, label } }: { token: Token }) {
  const revoke = () => call("token_revoke", { id }).then(() => "The token is revoked.");
  return (
    <DialogButton label="Revoke" look="small" title={`Revoke ${label ?? id}`} verb="Revoke" isDangerous act={revoke}>
      <p class="muted">Whoever holds it is refused from now on. This cannot be undone.</p>
    </DialogButton>
  );
}
