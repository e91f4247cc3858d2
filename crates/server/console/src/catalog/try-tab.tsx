import { useState } from "preact/hooks";
import type { Source } from "../api/catalog.ts";
import type { Entry } from "../api/client.ts";
import { useAction } from "../api/use-action.ts";
import type { Json } from "../api/values.ts";
import { excerpt } from "../text/format.ts";
import { parseField } from "../text/json.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { Field, type Fields, Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Section } from "../ui/page.tsx";
import { chosenRevision, type EntryProps, useSource } from "./entry.ts";
import { RevisionPicker } from "./revision-picker.tsx";
import { controlsOf, valueOf } from "./schema-form/controls.ts";
import { SchemaFields } from "./schema-form/schema-fields.tsx";
import { type Trial, tryEntry } from "./trial.ts";
import { TrialResult } from "./trial-result.tsx";

export function TryTab({ entry, status }: EntryProps) {
  const source = useSource(entry, chosenRevision(status));
  return (
    <>
      <div class="toolbar">
        <RevisionPicker status={status} />
      </div>
      <Loaded query={source}>{(loaded) => <TryForm key={loaded.revision} entry={entry} source={loaded} />}</Loaded>
    </>
  );
}

function TryForm({ entry, source: { revision, tools, contract } }: { entry: Entry; source: Source }) {
  const trial = useAction<Trial>();
  const [command, setCommand] = useState(tools.length > 1 ? tools[0]?.name : undefined);
  const [isRaw, setRaw] = useState(false);
  const schema = (tools.find(({ name }) => name === command) ?? tools[0] ?? contract)?.inputSchema;
  const controls = schema && controlsOf(schema);
  const isText = entry.kind === "workflow";

  function inputOf(fields: Fields): Json {
    if (controls && !isRaw) return valueOf(controls, fields);
    return isText ? fields.raw("input") : (parseField("The input", fields.text("input") ?? "{}") ?? null);
  }

  async function submit(fields: Fields) {
    const isDry = fields.text("mode") !== "live";
    const mocks = isDry ? parseField("Mocks", fields.text("mocks")) : undefined;
    return tryEntry(entry, { revision, command, isDry, mocks, input: inputOf(fields) });
  }

  const switcher = controls && (
    <button type="button" class="button small" onClick={() => setRaw(!isRaw)}>
      {isRaw ? "Use the form" : "Write JSON"}
    </button>
  );
  return (
    <div class="columns">
      <Section title="Input" aside={switcher}>
        <Form class="card padded stack" onSubmit={(fields) => trial.run(() => submit(fields))}>
          {command && (
            <Field label="Command">
              <select value={command} onChange={(event) => setCommand(event.currentTarget.value)}>
                {tools.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </Field>
          )}
          {controls && !isRaw ? (
            <SchemaFields key={command} controls={controls} issues={trial.problem?.issues} />
          ) : (
            <Field label="Input" aside={isText ? "text or JSON" : "JSON"}>
              <textarea name="input" class="mono" rows={6} placeholder={excerpt(contract?.examples[0]?.input)} />
            </Field>
          )}
          <Disclosure class="muted" summary="Answer the effects of a dry run">
            <Field
              label="Mocks"
              aside="JSON, optional"
              hint="As in a case: http, ai, tools, connectors, answers and effects."
            >
              <textarea name="mocks" class="mono grows" rows={1} placeholder='{"ai": ["a reply"]}' />
            </Field>
          </Disclosure>
          <div class="row">
            <button name="mode" value="dry" class="button primary" aria-busy={trial.isBusy}>
              Dry run
            </button>
            <button name="mode" value="live" class="button" aria-busy={trial.isBusy}>
              Run live
            </button>
          </div>
        </Form>
      </Section>
      <TrialResult trial={trial} />
    </div>
  );
}
