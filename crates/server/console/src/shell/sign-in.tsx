import { signInNotice } from "../api/session.ts";
import { signInWithToken } from "../api/sign-in.ts";
import { useAction } from "../api/use-action.ts";
import { Command } from "../ui/command.tsx";
import { Field, Form } from "../ui/form.tsx";
import { Notice, ProblemNotice } from "../ui/notice.tsx";
import { useTitle } from "../ui/page.tsx";

export function SignIn() {
  const action = useAction();
  useTitle("Sign in");
  return (
    <main class="sign-in">
      <img src="icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Toolwright</h1>
      {signInNotice.value && <Notice tone="warn">{signInNotice.value}</Notice>}
      <p class="muted">Run this in your workspace. It opens a link that signs you in, and this tab follows.</p>
      <Command>toolwright console</Command>
      <p class="divider">or</p>
      <Form onSubmit={(fields) => action.run(() => signInWithToken(fields.text("token") ?? ""))}>
        <Field label="Token" hint={<code>toolwright token create --role operator</code>}>
          <input name="token" type="password" autocomplete="off" required />
        </Field>
        <ProblemNotice problem={action.problem} />
        <button class="button primary" aria-busy={action.isBusy}>
          Sign in
        </button>
      </Form>
    </main>
  );
}
