import { cloneElement, type ComponentChildren, type VNode } from "preact";
import { useId } from "preact/hooks";

export interface Fields {
  /** Trimmed, and absent if that leaves nothing. */
  text(name: string): string | undefined;
  /** Exactly as it was typed. */
  raw(name: string): string;
}

interface FormProps {
  class?: string;
  label?: string;
  onSubmit(fields: Fields): void;
  children: ComponentChildren;
}

/** Its fields include the name and value of the button that was pressed. Enter presses the first. */
export function Form({ class: className = "stack", label, onSubmit, children }: FormProps) {
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const data = new FormData(event.currentTarget, event.submitter);
    const raw = (name: string) => {
      const value = data.get(name);
      return typeof value === "string" ? value : "";
    };
    onSubmit({ raw, text: (name) => raw(name).trim() || undefined });
  }
  return (
    <form class={className} aria-label={label} onSubmit={submit}>
      {children}
    </form>
  );
}

interface FieldProps {
  label: string;
  /** Beside the label, such as a type. */
  aside?: string;
  hint?: ComponentChildren;
  error?: string;
  /** The one control. */
  children: VNode;
}

export function Field({ label, aside, hint, error, children }: FieldProps) {
  const id = useId();
  const note = error ?? hint;
  const described = {
    id,
    "aria-describedby": note ? `${id}-note` : undefined,
    "aria-invalid": error ? true : undefined,
  };
  return (
    <div class="field">
      <div class="field-name">
        <label for={id}>{label}</label>
        {aside && <span>{aside}</span>}
      </div>
      {cloneElement(children, described)}
      {note && (
        <p id={`${id}-note`} class={error ? "hint bad" : "hint"}>
          {note}
        </p>
      )}
    </div>
  );
}

interface ChoiceProps {
  name: string;
  value: string;
  label: string;
  hint?: string;
  isRequired?: boolean;
  isChosen: boolean;
  onChoose(): void;
}

export function Choice({ name, value, label, hint, isRequired, isChosen, onChoose }: ChoiceProps) {
  return (
    <label class="choice">
      <input type="radio" name={name} value={value} required={isRequired} checked={isChosen} onChange={onChoose} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function ReasonField() {
  return (
    <Field label="Reason" aside="optional" hint="It is kept in the audit log.">
      <input name="reason" autocomplete="off" />
    </Field>
  );
}
