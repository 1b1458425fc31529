// `npm start`: serves the example cluster and prints what to try. Arguments are passed on to `kubevouch serve`.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { shellWord } from "../dist/cli/shared/terminal.js";
import { writePrivateFile } from "../dist/pki/private-file.js";
import { DEFAULT_OPTIONS } from "../dist/server/config/options.js";
import { parseYaml, toYaml } from "../dist/wire/yaml.js";

const PROGRAM = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const EXAMPLE = fileURLToPath(new URL("../examples/cluster", import.meta.url));
const EXPORT = "export KUBECONFIG=";

// Each command names its user, so that it fails if it is pasted where kubectl points at another cluster.
const tour = (kubeconfig) => `
In examples/cluster, the pod web is on node-a and the pod db on node-b. In another terminal:

  ${EXPORT}${shellWord(kubeconfig)}

1. node-a reads its pod's Secret, and is refused its neighbour's:

  kubectl --user=node-a get secret web-secret db-secret

2. It gets a token for its pod, and the token signs in:

  TOKEN=$(kubectl --user=node-a create token web --bound-object-kind=Pod --bound-object-name=web \\
    --bound-object-uid="$(kubectl --user=node-a get pod web -o jsonpath='{.metadata.uid}')") &&
    kubectl --user=token-only --token="$TOKEN" auth whoami

3. The pod goes, and the Secret and the token are lost at once:

  kubectl --user=example-admin delete pod web; kubectl --user=node-a get secret web-secret; \\
    kubectl --user=token-only --token="$TOKEN" auth whoami

Without --user you are the administrator. Ctrl-C stops the server; the next start brings the pod back.`;

function isBusy(host, port) {
  return new Promise((resolve) => {
    const probe = createServer().on("error", ({ code }) => resolve(code === "EADDRINUSE"));
    probe.listen(port, host, () => probe.close(() => resolve(false)));
  });
}

async function portFlags(args) {
  const options = { "secure-port": { type: "string" }, "bind-address": { type: "string" } };
  const { values } = parseArgs({ args, options, strict: false });
  const { bindAddress, securePort } = DEFAULT_OPTIONS;
  if ("secure-port" in values || !(await isBusy(String(values["bind-address"] ?? bindAddress), securePort))) return [];
  console.error(`Port ${securePort} is in use, so a free one is taken.`);
  return ["--secure-port=0"];
}

/** With --in-memory there is no CA on disk to sign with, so the administrator acts as the node. */
function nodeUser(folder, admin) {
  if (!existsSync(join(folder, "ca.key"))) return { ...admin, as: "system:node:node-a", "as-groups": ["system:nodes"] };
  const args = [PROGRAM, "kubeconfig", "--node=node-a", "--duration=24h", `--data-dir=${folder}`];
  return parseYaml(execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" })).value.users[0].user;
}

/** The administrator's kubeconfig with the tour's users. A certificate would win over --token, so one user has none. */
function writeExampleKubeconfig(adminPath) {
  const folder = dirname(adminPath);
  const config = parseYaml(readFileSync(adminPath, "utf8")).value;
  const admin = config.users[0].user;
  const users = { "example-admin": admin, "node-a": nodeUser(folder, admin), "token-only": {} };
  config.users = Object.entries(users).map(([name, user]) => ({ name, user }));
  config.contexts[0].context.user = "example-admin";
  const path = join(folder, "example.kubeconfig");
  writePrivateFile(path, toYaml(config));
  return path;
}

/** The server names a kubeconfig once it is ready. With --client-ca-file it has none, and so there is no tour. */
function relay(line) {
  if (!line.startsWith(EXPORT)) return console.log(line);
  const adminPath = line
    .slice(EXPORT.length)
    .replace(/^'(.*)'$/, "$1")
    .replaceAll("'\\''", "'");
  try {
    console.log(tour(writeExampleKubeconfig(adminPath)));
  } catch (thrown) {
    console.log(line);
    console.error(`The commands to try could not be prepared: ${String(thrown.stderr ?? thrown.message).trim()}`);
  }
}

/** npm passes a signal to its shell, and some shells die of it without passing it on. */
function stopWhenOrphaned(server) {
  const parent = process.ppid;
  setInterval(() => process.ppid === parent || server.kill(), 100).unref();
}

const given = process.argv.slice(2);
const args = [PROGRAM, "serve", "-f", EXAMPLE, ...(await portFlags(given)), ...given];
const server = spawn(process.execPath, args, { stdio: ["inherit", "pipe", "inherit"] });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.kill(signal));
if (process.env.npm_lifecycle_event === "start") stopWhenOrphaned(server);
process.on("exit", () => server.kill());
createInterface({ input: server.stdout }).on("line", relay);
server.on("close", (code, signal) => {
  process.exitCode = code ?? 128 + constants.signals[signal];
});
