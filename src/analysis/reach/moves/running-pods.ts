// Getting into a pod that runs gives what is inside it, and no more.
import { enforcesMountableSecrets } from "../../../admission/service-account/mountable-secrets.ts";
import { memoized } from "../../../base/collections.ts";
import type { Container, Pod } from "../../../model/types/pod.ts";
import type { Actor } from "../held-permissions.ts";
import { ask, CHANGE, isNoNode, type Move, type Position, tokensOf, type Way } from "../move.ts";
import { holdsApiToken, lastingContainers, secretsInside, type TargetPod, volumesMountedBy } from "../pods.ts";
import type { StepKind } from "../steps.ts";
import type { Targets } from "../targets.ts";

interface Entrance {
  readonly kind: StepKind;
  readonly verbs: readonly string[];
  readonly resource: string;
  readonly by?: (actor: Actor) => boolean;
  /** Absent for a new container, which mounts any of the pod's volumes. */
  readonly containers?: (pod: Pod) => Container[];
}

/** A WebSocket starts with a GET. */
const CONNECT = ["create", "get"];

export const ENTRANCES: readonly Entrance[] = [
  { kind: "ephemeral-container", verbs: CHANGE, resource: "pods/ephemeralcontainers", by: isNoNode },
  { kind: "exec", verbs: CONNECT, resource: "pods/exec", containers: allContainers },
  { kind: "node-proxy", verbs: CONNECT, resource: "nodes/proxy", containers: allContainers },
  { kind: "change-image", verbs: CHANGE, resource: "pods", by: isNoNode, containers: lastingContainers },
  { kind: "attach", verbs: CONNECT, resource: "pods/attach", containers: interactiveContainers },
];

/** What a pod gives to whoever gets in. Among the Secrets, `undefined` is every one. */
interface Contents {
  readonly target: TargetPod;
  readonly secrets: readonly (string | undefined)[];
  readonly hasToken: boolean;
}

/** By a namespace's pods. Every search of a cluster meets the same ones, at each depth. */
const knownContents = memoized((_: readonly TargetPod[]) => new Map<Entrance["containers"], Contents[]>());

export function* enterPods(position: Position, namespace: string): Iterable<Move> {
  const { powers, targets } = position;
  // Replicas hold the same, and only the first way to a gain counts.
  const [seenSecrets, seenAccounts] = [new Set<string | undefined>(), new Set<string>()];
  for (const entrance of ENTRANCES) {
    const viaNode = entrance.kind === "node-proxy";
    const request = ask(entrance.verbs, entrance.resource, viaNode ? "" : namespace);
    const names = new Set(powers.names(request));
    if (names.size === 0) continue;
    const forAny = powers.may([request], entrance.by);
    for (const { target, secrets, hasToken } of contentsIn(targets, namespace, entrance)) {
      const name = viaNode ? target.pod.spec?.nodeName : target.name;
      const needs = forAny ?? (names.has(name) && powers.may([{ ...request, name }], entrance.by));
      if (!needs) continue;
      const way: Way = { kind: entrance.kind, needs, through: target.object };
      for (const name of secrets)
        if (isNew(seenSecrets, name)) yield { ...way, gain: { kind: "secrets", namespace, name } };
      if (hasToken && isNew(seenAccounts, target.account)) yield* tokensOf(position, way, namespace, [target.account]);
    }
  }
}

function isNew<T>(seen: Set<T>, value: T): boolean {
  return seen.size < seen.add(value).size;
}

function contentsIn(targets: Targets, namespace: string, entrance: Entrance): readonly Contents[] {
  const pods = targets.podsByNamespace.get(namespace) ?? [];
  const known = knownContents(pods);
  const contents =
    known.get(entrance.containers) ??
    pods.filter(({ running }) => running).map((target) => contentsOf(targets, target, entrance));
  known.set(entrance.containers, contents);
  return contents;
}

function contentsOf(targets: Targets, target: TargetPod, entrance: Entrance): Contents {
  const { pod, account, object } = target;
  const containers = entrance.containers?.(pod);
  if (containers?.length === 0) return { target, secrets: [], hasToken: false };
  const volumes = containers ? volumesMountedBy(pod, containers) : (pod.spec?.volumes ?? []);
  const referable = containers ? [] : referableSecrets(targets, target);
  return {
    target,
    secrets: [...referable, ...secretsInside(containers ?? [], volumes)],
    hasToken: holdsApiToken(volumes, targets.audiences) && targets.accountExists(object.namespace, account),
  };
}

/** What a new container's environment may name. `undefined` is every Secret. */
function referableSecrets(targets: Targets, { object, account }: TargetPod): (string | undefined)[] {
  const declared = targets.account(object.namespace, account);
  if (!declared || !enforcesMountableSecrets(declared)) return [undefined];
  return (declared.secrets ?? []).flatMap(({ name }) => name || []);
}

function allContainers(pod: Pod): Container[] {
  return [...lastingContainers(pod), ...(pod.spec?.ephemeralContainers ?? [])];
}

/** Without `stdin`, attaching only shows output. */
function interactiveContainers(pod: Pod): Container[] {
  return allContainers(pod).filter(({ stdin }) => stdin);
}
