// A scripted model on loopback, which speaks as much of Chat Completions as a turn needs.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** `reply(messages)` yields the pieces of a turn: text, or `{tool, input}`. */
export async function startModel(reply) {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    let reason = "stop";
    for await (const piece of reply(messages)) {
      if (piece.tool) reason = "tool_calls";
      send({ choices: [{ index: 0, delta: piece.tool ? toolCall(piece) : { content: piece } }] });
    }
    const usage = { prompt_tokens: Math.ceil(JSON.stringify(messages).length / 4), completion_tokens: 24 };
    send({ choices: [{ index: 0, delta: {}, finish_reason: reason }], usage });
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    settings: `[models.default]
provider = "openai-compatible"
model = "scripted"
base_url = "http://127.0.0.1:${server.address().port}/v1"
`,
    close: () => server.close().closeAllConnections(),
  };
}

function toolCall({ tool, input }) {
  const called = { name: tool, arguments: JSON.stringify(input) };
  return { tool_calls: [{ index: 0, id: crypto.randomUUID(), type: "function", function: called }] };
}
