// The stand-in for etcd. It stores nothing: it is healthy, and lends its data directory to the stand-in for
// kube-apiserver. So objects last as long as they would in etcd, through restarts of either program.
// It is a program of its own, outside the command's bundle, to be ready within the 100 ms between envtest's polls.
// What it imports from src/cli must be among the `files` of package.json.
// Upstream: sigs.k8s.io/controller-runtime/pkg/internal/testing/controlplane/etcd.go.
import { once } from "node:events";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { urlToHttpOptions } from "node:url";
import { messageOf } from "../../../base/usage-error.ts";
import { joinRun } from "./run-folder.ts";
import { type LentStorage, STORAGE_PATH } from "./stand-in.ts";

// Importing a built-in module would also load all of its lazy parts.
const require = createRequire(import.meta.url);
const { createServer }: typeof import("node:http") = require("node:http");
const { parseArgs }: typeof import("node:util") = require("node:util");

const TEXT = { type: "string" } as const;
/** The last two are for other members, of which there are none. */
const FLAGS = {
  "data-dir": TEXT,
  "listen-client-urls": TEXT,
  "unsafe-no-fsync": TEXT,
  "advertise-client-urls": TEXT,
  "listen-peer-urls": TEXT,
};

async function listen(): Promise<void> {
  const args = process.argv.slice(2).map((each) => (each === "--unsafe-no-fsync" ? `${each}=true` : each));
  const { values } = parseArgs({ args, options: FLAGS });
  const { "data-dir": dataDir, "listen-client-urls": url = "" } = values;
  if (!dataDir || !/^http:\/\/[^,]+:\d+\/?$/.test(url))
    throw new Error("give --data-dir, and one http URL with a port as --listen-client-urls");
  const storage: LentStorage = { dataDir: resolve(dataDir), unsafeNoFsync: values["unsafe-no-fsync"] === "true" };
  const answers = new Map<string | undefined, object>([
    ["/health", { health: "true" }],
    [STORAGE_PATH, storage],
  ]);
  const server = createServer((request, response) => {
    const answer = answers.get(request.url);
    response.writeHead(answer ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(answer ?? {}));
  });
  const { hostname, port = 80 } = urlToHttpOptions(new URL(url));
  await once(server.listen({ host: hostname, port }), "listening");
}

for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => process.exit(0));
const run = joinRun();
await listen().catch((thrown) => {
  run?.record({ warning: `the suite's etcd failed: ${messageOf(thrown)}` });
  process.stderr.write(`kubevouch: the stand-in for etcd cannot start: ${messageOf(thrown)}\n`);
  process.exitCode = 2;
});
