// A service that leaves it to the cluster to say who its callers are and what they may read.
//
//   KUBECONFIG     the service's own connection; in a pod, leave it out
//   AUDIENCE       the name for which callers' tokens must be issued (default: reports)
//   PORT           0 takes a free one (default: 8080)
//   CACHE_SECONDS  0 turns the caches off (default: 10)
import { createServer } from "node:http";
import { createGuard } from "kubevouch/client";

const { AUDIENCE = "reports", PORT = "8080", CACHE_SECONDS = "10" } = process.env;
const guard = await createGuard({ audiences: [AUDIENCE], cacheSeconds: Number(CACHE_SECONDS) });

/** One function gives both the permission and the answer, so the two cannot read a URL differently. */
function routeOf({ method, url }) {
  if (method !== "GET") return undefined;
  const [path] = url.split("?");
  if (path === "/whoami") return { access: "authenticated", answer: (user) => user };
  const [, namespace, name] = /^\/namespaces\/([a-z0-9-]+)\/reports\/([a-z0-9-]+)$/.exec(path) ?? [];
  if (!name) return undefined;
  return {
    access: { verb: "get", group: "example.com", resource: "reports", namespace, name },
    answer: (user) => ({ namespace, name, preparedFor: user.username }),
  };
}

// A request without a route maps to nothing, and is refused.
const guarded = guard.node((request) => routeOf(request)?.access);

const server = createServer((request, response) =>
  guarded(request, response, () => {
    response.setHeader("content-type", "application/json");
    response.end(`${JSON.stringify(routeOf(request).answer(guard.userOf(request)))}\n`);
  }),
);
server.listen(Number(PORT), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
