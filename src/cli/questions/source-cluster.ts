// Reads the live cluster that a question's flags name.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { memoized } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { KubeconfigContext } from "../../outbound/endpoint.ts";
import { podContext } from "../../outbound/in-cluster.ts";
import { kubeconfigsOfEnvironment, readUserKubeconfig } from "../../outbound/kubeconfig.ts";
import type { Inventory } from "../../sources/inventory/inventory.ts";
import { loadInventories, type Sources } from "../../sources/load.ts";
import { printNote } from "../shared/report.ts";

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  /** The namespace that the question is about, which the caller may be able to read though it cannot be listed. */
  readonly namespace?: string;
  readonly without?: readonly string[];
}

const CLEAR_LINE = "\r\u001b[K";

/** Prints which cluster was read, since the kubeconfig's current context may have chosen it. */
export async function loadOverCluster(files: Sources, flags: ClusterFlags): Promise<Inventory[]> {
  const { endpoint, namespace } = chosenContext(flags);
  const namespaces = [flags.namespace, namespace].flatMap((each) => each || []);
  const onProgress = (resource: string, count: number): void => showProgress(`Reading ${resource}: ${count}`);
  const cluster = { endpoint, namespaces, without: flags.without, onProgress };
  const loaded = await loadInventories({ ...files, cluster }).finally(showProgress);
  printNote(`Read the cluster at ${endpoint.server}${files.paths.length > 0 ? ", and laid the files over it" : ""}.`);
  return loaded;
}

/** Looks where kubectl does, and sends nothing. It reads once for a command's flags, as a pipe gives its text only once. */
export const chosenContext: (flags: ClusterFlags) => KubeconfigContext = memoized(readContext);

function readContext({ kubeconfig, context }: ClusterFlags): KubeconfigContext {
  const home = join(homedir(), ".kube", "config");
  const named = kubeconfig === undefined ? kubeconfigsOfEnvironment() : [kubeconfig];
  if (named || existsSync(home)) return readUserKubeconfig(named ?? [home], context);
  const pod = context === undefined ? podContext() : undefined;
  if (pod) return pod;
  throw new UsageError(`give manifests with -f PATH, or a cluster with --kubeconfig FILE; there is no ${home}`);
}

function showProgress(text = ""): void {
  if (process.stderr.isTTY && process.env.TERM !== "dumb") process.stderr.write(CLEAR_LINE + text);
}
