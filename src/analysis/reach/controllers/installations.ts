// Where each controller of the table runs, and how it is started.
import { distinct, memoized } from "../../../base/collections.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import type { Container } from "../../../model/types/pod.ts";
import { programOf } from "../../../sources/inventory/controller-settings.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { serviceAccountGain } from "../move.ts";
import type { IdentityGain } from "../steps.ts";
import { type ApplyingController, BUILT_IN_CONTROLLERS } from "./table.ts";

export interface Installation {
  readonly controller: ApplyingController;
  readonly namespace: string;
  readonly serviceAccount: string;
  /** Absent if the sources have only the ServiceAccount. The controller then counts as not locked down. */
  readonly container?: Container;
}

export function controllersOf(cluster: ClusterIndex): ApplyingController[] {
  return [...BUILT_IN_CONTROLLERS, ...cluster.controllers];
}

/** One controller may run several times, as in shards or for several teams, each time with its own settings. */
export const installationsIn = memoized((cluster: ClusterIndex): Installation[] => {
  const running = findRunning(cluster);
  const others = controllersOf(cluster).flatMap((controller) => findByServiceAccount(cluster, controller, running));
  return distinct([...running, ...others]);
});

/** Those whose image or command gives them away, whatever their ServiceAccount is called. */
function findRunning(cluster: ClusterIndex): Installation[] {
  const found: Installation[] = [];
  for (const [namespace, pods] of cluster.podsByNamespace)
    for (const { pod, serviceAccount } of pods)
      for (const container of pod.spec?.containers ?? []) {
        if (!container.image && !container.command && !container.args) continue;
        const programs = [container.image ?? "", ...wordsOf(container)].map(programOf);
        const controller = BUILT_IN_CONTROLLERS.find((each) => programs.includes(each.serviceAccount));
        if (controller) found.push({ controller, namespace, serviceAccount, container });
      }
  return found;
}

function findByServiceAccount(
  cluster: ClusterIndex,
  controller: ApplyingController,
  running: readonly Installation[],
): Installation[] {
  const wanted = controller.serviceAccount;
  return [...cluster.subjects.values()].flatMap((subject): Installation[] => {
    if (subject.kind !== "ServiceAccount") return [];
    const { namespace, name } = subject;
    if (name !== wanted && !name.endsWith(`-${wanted}`) && `${namespace}/${name}` !== wanted) return [];
    const beside = running.filter((each) => each.namespace === namespace);
    if (beside.some((each) => each.controller === controller && each.serviceAccount === name)) return [];
    const found = { controller, namespace, serviceAccount: name };
    const pods = cluster.podsByNamespace.get(namespace)?.filter(({ serviceAccount }) => serviceAccount === name) ?? [];
    if (pods.length > 0)
      return pods.map(({ pod }) => {
        const containers = pod.spec?.containers ?? [];
        return { ...found, container: containers.find((each) => wordsOf(each).length > 0) ?? containers[0] };
      });
    // Flux's bindings name all of its controllers, also those that an installation leaves out.
    const isLeftOut = !cluster.serviceAccount(namespace, name) && controller.product && hasSibling(cluster, found);
    return isLeftOut ? [] : [found];
  });
}

/** Whether the sources have the pods of another controller of the same product, in the same namespace. */
function hasSibling(cluster: ClusterIndex, { controller, namespace }: Installation): boolean {
  const names = BUILT_IN_CONTROLLERS.filter(({ product }) => product === controller.product).map(
    ({ serviceAccount }) => serviceAccount,
  );
  return (cluster.podsByNamespace.get(namespace) ?? []).some(({ serviceAccount }) => names.includes(serviceAccount));
}

function wordsOf({ command = [], args = [] }: Container): string[] {
  return [...command, ...args];
}

/** Every value that a flag is given, in order. A flag without one has the value "true". */
export function flagValues({ container }: Installation, flag: string): string[] {
  return (container ? wordsOf(container) : []).flatMap((word) => {
    if (word === flag) return "true";
    return word.startsWith(`${flag}=`) ? word.slice(flag.length + 1) : [];
  });
}

/** As Go reads the last one given. Undefined if there is none, or if it is neither true nor false. */
export function booleanFlag(installation: Installation, flag: string): boolean | undefined {
  const value = flagValues(installation, flag).at(-1) ?? "";
  if (/^(?:1|t|true)$/i.test(value)) return true;
  return /^(?:0|f|false)$/i.test(value) ? false : undefined;
}

export function accountOf(cluster: ClusterIndex, { namespace, serviceAccount }: Installation): IdentityGain {
  return serviceAccountGain(cluster, namespace, serviceAccount);
}

export function mayImpersonate(
  cluster: ClusterIndex,
  installation: Installation,
  namespace: string,
  name: string,
): boolean {
  const action = resourceAttributesFor("impersonate", "serviceaccounts", { namespace, name });
  return cluster.model.decide({ user: accountOf(cluster, installation).user, action }).decision === "allow";
}

const asLent = memoized((gain: IdentityGain): IdentityGain => ({ ...gain, impersonated: true }));

/** The rights of a ServiceAccount, without its token. */
export function lentAccount(cluster: ClusterIndex, namespace: string, name: string): IdentityGain {
  return asLent(serviceAccountGain(cluster, namespace, name));
}

export function describeInstallation({ controller, namespace }: Installation): string {
  return `${controller.name} runs in ${namespace}`;
}
