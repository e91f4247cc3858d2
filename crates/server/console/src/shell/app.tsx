import { useEffect, useRef } from "preact/hooks";
import { call, isConnected } from "../api/client.ts";
import { hasRole, session, signInNotice } from "../api/session.ts";
import { LIVE, useQuery } from "../api/use-query.ts";
import { loadInbox } from "../inbox/items.ts";
import { HaltNotice } from "../operations/halts.tsx";
import { Notice } from "../ui/notice.tsx";
import { Toast } from "../ui/toast.tsx";
import { Pages } from "./pages.tsx";
import { route } from "./router.ts";
import { Sidebar } from "./sidebar.tsx";
import { SignIn } from "./sign-in.tsx";
import { isRedeeming } from "./ticket.ts";

export function App() {
  if (isRedeeming.value) return <div class="loading" role="progressbar" aria-label="Signing in" />;
  return session.value ? <Shell key={session.value.token} /> : <SignIn />;
}

function Shell() {
  const inbox = useQuery([], loadInbox, LIVE);
  const usage = useQuery([], async () => (hasRole("operator") ? call("usage", {}) : undefined), LIVE);
  const scopeHalt = usage.value?.halts.find(({ name }) => !name);
  const main = useRef<HTMLElement>(null);
  const { path, query } = route.value;

  useEffect(() => {
    scrollTo(0, 0);
    // The link that was followed may have gone with its page.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [path.join("/"), query.cursor, query.page]);

  const dismiss = (
    <button type="button" class="button small" onClick={() => (signInNotice.value = undefined)}>
      Dismiss
    </button>
  );
  return (
    <div class="shell">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Sidebar inbox={inbox.value} />
      <main ref={main} tabIndex={-1}>
        <div class="banners">
          {!isConnected.value && (
            <Notice tone="warn" title="The connection is lost.">
              Trying again. What you see may be out of date.
            </Notice>
          )}
          {signInNotice.value && (
            <Notice tone="warn" action={dismiss}>
              {signInNotice.value}
            </Notice>
          )}
          {scopeHalt && <HaltNotice halt={scopeHalt} />}
        </div>
        <Pages key={path[0]} inbox={inbox} />
      </main>
      <Toast />
    </div>
  );
}
