import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/use-action.ts";
import { type Fields, Form } from "./form.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { ProblemNotice } from "./notice.tsx";
import { announce } from "./toast.tsx";

interface DialogProps {
  title: string;
  class?: string;
  onClose(): void;
  /** `close` gives the focus back to where it was. */
  children(close: () => void): ComponentChildren;
}

/** Modal for as long as it is rendered. */
export function Dialog({ title, class: className, onClose, children }: DialogProps) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class={className} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

export interface Deed {
  title: string;
  /** On the button that does it. */
  verb: string;
  isDangerous?: boolean;
  /** Gives what to announce. The dialog stays open if it throws. */
  act(fields: Fields): Promise<string | undefined>;
  children: ComponentChildren;
}

interface DialogButtonProps extends Deed {
  label: string;
  look?: string;
  icon?: IconName;
}

/** A button that says what it is about to do, and asks for what that needs. */
export function DialogButton({ label, look = "", icon, ...deed }: DialogButtonProps) {
  // What is done is what the dialog said when it opened, whatever the page has loaded since.
  const [opened, setOpened] = useState<Deed>();
  return (
    <>
      <button type="button" class={`button ${look}`} aria-haspopup="dialog" onClick={() => setOpened(deed)}>
        {icon && <Icon name={icon} />}
        {label}
      </button>
      {opened && (
        <Dialog title={opened.title} onClose={() => setOpened(undefined)}>
          {(close) => <DeedForm deed={opened} close={close} />}
        </Dialog>
      )}
    </>
  );
}

function DeedForm({ deed, close }: { deed: Deed; close(): void }) {
  const action = useAction();
  const submit = async (fields: Fields) => {
    const done = await deed.act(fields);
    close();
    if (done) announce(done);
  };
  return (
    <Form onSubmit={(fields) => action.run(() => submit(fields))}>
      {deed.children}
      <ProblemNotice problem={action.problem} />
      <div class="row end">
        <button type="button" class="button" onClick={close}>
          Close
        </button>
        <button class={deed.isDangerous ? "button danger" : "button primary"} aria-busy={action.isBusy}>
          {deed.verb}
        </button>
      </div>
    </Form>
  );
}
