import { render } from "preact";
import { App } from "./shell/app.tsx";
import { watchForTickets } from "./shell/ticket.ts";
import { revealInvisibleText } from "./text/invisible.ts";

revealInvisibleText();
watchForTickets();
render(<App />, document.body);
