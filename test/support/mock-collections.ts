import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback that says whatever the test wants. `list(url)` gives the items, and watches stay open. */
export async function mockServer(list) {
  const mock = { lists: 0, watches: [], writes: [], endpoint: undefined };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://mock");
    if (request.method !== "GET") {
      mock.writes.push({ method: request.method, path: url.pathname, body: await json(request) });
      response.end("{}");
    } else if (url.searchParams.has("watch")) {
      response.flushHeaders();
      const send = (type, object) => response.write(`${JSON.stringify({ type, object })}\n`);
      mock.watches.push({ from: url.searchParams.get("resourceVersion"), response, send });
    } else {
      const resourceVersion = `${++mock.lists * 100}`;
      response.end(JSON.stringify({ kind: "List", metadata: { resourceVersion }, items: list(url) }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  mock.endpoint = { server: `http://127.0.0.1:${server.address().port}`, unsafeUnverified: true };
  return mock;
}
