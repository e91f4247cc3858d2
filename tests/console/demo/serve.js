// Serves the demo store until it is interrupted.
import { startDemo } from "./seed.js";

const { server, stop } = await startDemo();
process.once("SIGINT", stop).once("SIGTERM", stop);
console.log(`Sign in at ${await server.link()}`);
