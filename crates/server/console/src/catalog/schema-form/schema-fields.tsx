import type { Problem } from "../../api/values.ts";
import { excerpt } from "../../text/format.ts";
import { Field } from "../../ui/form.tsx";
import type { Control } from "./controls.ts";

/** The browser checks nothing but that a number is one. The tool's own schema judges the rest, and gives `issues`. */
export function SchemaFields({ controls, issues }: { controls: Control[]; issues: Problem["issues"] }) {
  return controls.map((control) => {
    const { key, path, name, isRequired, schema, shape } = control;
    const hint = typeof schema.description === "string" ? schema.description : undefined;
    if (shape.type === "group") {
      return (
        <fieldset key={name} class="group stack">
          <legend>{key}</legend>
          {hint && <p class="hint">{hint}</p>}
          <SchemaFields controls={shape.controls} issues={issues} />
        </fieldset>
      );
    }
    const type = typeof schema.type === "string" ? schema.type : "any";
    const aside = `${type}${shape.type === "json" ? ", as JSON" : ""}${isRequired ? "" : ", optional"}`;
    const issue = issues?.find((found) => found.path === path || found.path.startsWith(`${path}.`));
    return (
      <Field key={name} label={key} aside={aside} hint={hint} error={issue?.message}>
        {input(control)}
      </Field>
    );
  });
}

function input({ name, isRequired, schema, shape }: Control) {
  const shared = { name, "aria-required": isRequired };
  const placeholder = excerpt(schema.default);
  switch (shape.type) {
    case "choice":
      return (
        <select {...shared}>
          <option value="">{placeholder ? `Default: ${placeholder}` : "Not set"}</option>
          {shape.choices.map((choice, index) => (
            <option key={index} value={index}>
              {excerpt(choice)}
            </option>
          ))}
        </select>
      );
    case "number":
    case "integer":
      return <input {...shared} type="number" step="any" placeholder={placeholder} />;
    case "text":
      return <textarea {...shared} class="grows" rows={1} placeholder={placeholder} />;
    default:
      return (
        <textarea
          {...shared}
          class="mono"
          rows={3}
          placeholder={placeholder || (schema.type === "array" ? "[]" : "")}
        />
      );
  }
}
