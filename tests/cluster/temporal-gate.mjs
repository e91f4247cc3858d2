// Stands before Temporal's development server, which has no TLS and no keys, and asks for both as a hosted one does.
//
//   node temporal-gate.mjs FOLDER TEMPORAL_URL API_KEY
//
// FOLDER is that of `services`, whose authority a client's certificate must come from. It prints its own URL.
import { readFileSync } from "node:fs";
import { connect, createSecureServer } from "node:http2";

const [folder, temporalUrl, apiKey] = process.argv.slice(2);
const [ca, cert, key] = ["authority.crt", "postgres/server.crt", "postgres/server.key"].map((file) =>
  readFileSync(`${folder}/${file}`),
);
const temporal = connect(temporalUrl);
const gate = createSecureServer({ ca, cert, key, requestCert: true });

gate.on("stream", (caller, headers) => {
  caller.on("error", () => {});
  if (headers.authorization !== `Bearer ${apiKey}`) {
    const refusal = { "content-type": "application/grpc", "grpc-status": "16", "grpc-message": "the key is wrong" };
    return caller.respond(refusal, { endStream: true });
  }
  const callee = temporal.request({ ...headers, ":scheme": "http" });
  let trailers = {};
  callee.on("error", () => caller.close());
  callee.on("trailers", (received) => (trailers = received));
  callee.on("response", (received) => {
    if (caller.closed) return;
    const endStream = "grpc-status" in received;
    caller.respond(received, { endStream, waitForTrailers: !endStream });
    if (!endStream) callee.pipe(caller);
  });
  caller.on("wantTrailers", () => caller.sendTrailers(trailers));
  caller.on("close", () => callee.close());
  caller.pipe(callee);
});
gate.listen(0, "127.0.0.1", () => console.log(`https://localhost:${gate.address().port}`));
