import type { ComponentChildren } from "preact";
import { UNREACHABLE } from "../api/client.ts";
import { hasRole, session } from "../api/session.ts";
import type { Query } from "../api/use-query.ts";
import type { Role } from "../api/values.ts";
import { Empty } from "./empty.tsx";
import { ProblemNotice } from "./notice.tsx";

/** A lost connection has a banner of its own, and leaves what was loaded in view. */
export function Loaded<Value>({ query, children }: { query: Query<Value>; children(value: Value): ComponentChildren }) {
  const problem = query.problem?.code === UNREACHABLE ? undefined : query.problem;
  return (
    <>
      <ProblemNotice problem={problem} />
      {query.value !== undefined && children(query.value)}
      {query.value === undefined && !problem && <div class="loading" role="progressbar" aria-label="Loading" />}
    </>
  );
}

export function Needs({ role, children }: { role: Exclude<Role, "user">; children: ComponentChildren }) {
  if (hasRole(role)) return <>{children}</>;
  return (
    <Empty icon="key" title={`This needs an ${role}`} command="toolwright console">
      Your token has the role {session.value?.role}. This command signs you in as an operator.
    </Empty>
  );
}
