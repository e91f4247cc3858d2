import { render } from "preact";
import { session } from "./api/session.ts";
import { SignIn } from "./shell/sign-in.tsx";
import { watchForTickets } from "./shell/ticket.ts";
import { revealInvisibleText } from "./text/invisible.ts";

function App() {
  return session.value ? <main class="sign-in">Signed in as {session.value.role}.</main> : <SignIn />;
}

revealInvisibleText();
watchForTickets();
render(<App />, document.body);
