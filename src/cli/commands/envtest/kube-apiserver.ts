// The stand-in for kube-apiserver: `serve` without controllers, and like kube-apiserver with neither privileged pods nor
// NodeRestriction unless they are asked for.
// Upstream: sigs.k8s.io/controller-runtime/pkg/internal/testing/controlplane/apiserver.go.
import { get } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Command } from "commander";
import { SECOND } from "../../../base/clock.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { DEFAULT_ETCD_PREFIX } from "../../../store/etcd/options.ts";
import { serve } from "../serve/command.ts";
import { type ServeFlags, serveFlags } from "../serve/options.ts";
import { controllersFromEnvironment } from "./assets.ts";
import { joinRun } from "./run-folder.ts";
import { type LentStorage, STORAGE_PATH } from "./stand-in.ts";

const ETCD_TIMEOUT = 10 * SECOND;

export async function runApiServer(envtest: Command): Promise<void> {
  const run = joinRun();
  try {
    const environment = run && (await import("./under-run.ts")).environmentUnder(run);
    const flags = parseFlags(envtest);
    const enableAdmissionPlugins = [...(flags.enableAdmissionPlugins ?? []), ...(run?.plugins ?? [])];
    await serve(await withStorage(withUpstreamDefaults({ ...flags, enableAdmissionPlugins })), environment);
  } catch (thrown) {
    run?.record({ warning: `the suite's kube-apiserver failed: ${messageOf(thrown)}` });
    throw thrown;
  }
}

/** Parses what follows `--`. An unknown flag is refused by its name alone, since its value may be a secret. */
function parseFlags(envtest: Command): ServeFlags {
  const command = new Command().copyInheritedSettings(envtest);
  for (const flag of serveFlags()) command.addOption(flag);
  const { operands, unknown } = command.parseOptions(envtest.args);
  const [refused] = [...operands, ...unknown].filter(Boolean);
  if (refused) throw new UsageError(`the stand-in for kube-apiserver does not take ${refused.split("=", 1)[0]}`);
  return command.opts();
}

function withUpstreamDefaults(given: ServeFlags): ServeFlags {
  const disableAdmissionPlugins = [
    ...(given.disableAdmissionPlugins ?? []),
    ...(given.enableAdmissionPlugins?.includes("NodeRestriction") ? [] : ["NodeRestriction"]),
  ];
  return { controllers: controllersFromEnvironment(), allowPrivileged: false, ...given, disableAdmissionPlugins };
}

/** With a real etcd the flags stay as they are. The server must never put `.kubevouch` into a suite's own folder. */
async function withStorage(flags: ServeFlags): Promise<ServeFlags> {
  const { etcdServers, etcdPrefix = DEFAULT_ETCD_PREFIX, ...rest } = flags;
  if (!etcdServers) throw new UsageError("the stand-in for kube-apiserver needs --etcd-servers");
  const [url = ""] = etcdServers;
  const lent = url.startsWith("http:") ? await askForStorage(url) : undefined;
  if (!lent) return { dataDir: undefined, ...flags };
  const dataDir = join(lent.dataDir, `kubevouch${encodeURIComponent(etcdPrefix)}`);
  return { dataDir, unsafeNoFsync: lent.unsafeNoFsync, ...rest };
}

function askForStorage(etcd: string): Promise<LentStorage | undefined> {
  return new Promise<LentStorage | undefined>((resolve, reject) => {
    get(etcd + STORAGE_PATH, { agent: false, signal: AbortSignal.timeout(ETCD_TIMEOUT) }, (response) => {
      if (response.statusCode === 200) resolve(json(response) as Promise<LentStorage>);
      else resolve(void response.resume());
    }).on("error", reject);
  }).catch((thrown) => {
    throw new UsageError(`cannot reach etcd at ${etcd}: ${messageOf(thrown)}`);
  });
}
