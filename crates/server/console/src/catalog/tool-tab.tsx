import type { Source, Tool } from "../api/catalog.ts";
import { Badge } from "../ui/badge.tsx";
import { Value } from "../ui/code.tsx";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { chosenRevision, type EntryProps, useSource } from "./entry.ts";
import { RevisionPicker } from "./revision-picker.tsx";

export function ToolTab({ entry, status }: EntryProps) {
  const source = useSource(entry, chosenRevision(status));
  return (
    <>
      <div class="toolbar">
        <RevisionPicker status={status} />
        <span class="muted">What a model is told, word for word.</span>
      </div>
      <div class="stack loose">
        <Loaded query={source}>
          {({ tools, contract }) => (
            <>
              {tools.map((tool) => (
                <ToolView key={tool.name} tool={tool} />
              ))}
              {tools.length === 0 && (
                <Empty icon="model" title="No model sees this">
                  {whyUnlisted(contract)}
                </Empty>
              )}
              {contract?.grants && (
                <Section title="Grants" note="A model is not told of these">
                  <Value value={contract.grants} />
                </Section>
              )}
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

function ToolView({ tool }: { tool: Tool }) {
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = tool.annotations;
  const hints = (
    <>
      {readOnlyHint && <Badge>Read only</Badge>}
      {idempotentHint && <Badge>Idempotent</Badge>}
      {openWorldHint && <Badge tone="warn">Reaches outside</Badge>}
      {destructiveHint && <Badge tone="bad">Destructive</Badge>}
    </>
  );
  return (
    <Section title={tool.name} aside={hints}>
      <Value label="Description" value={tool.description} />
      <div class="columns">
        <Value label="Input schema" value={tool.inputSchema} />
        <Value label="Output schema" value={tool.outputSchema} />
      </div>
    </Section>
  );
}

function whyUnlisted(contract: Source["contract"]): string {
  if (!contract)
    return "A workflow is listed as a tool once it has a tool key, with an id, a description and a schema.";
  if (contract.callers) return `Only these may call it: ${contract.callers.join(", ")}.`;
  return "A script is listed as a tool once it has an id and a description.";
}
