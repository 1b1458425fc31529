// Getting into a pod that runs gives what is inside it, and no more.
import { enforcesMountableSecrets } from "../../../admission/service-account/mountable-secrets.ts";
import type { Container, Pod } from "../../../model/types/pod.ts";
import { ask, CHANGE, isNoNode, type Move, type Position, tokensOf, type Way } from "../move.ts";
import { holdsApiToken, lastingContainers, secretsInside, type TargetPod, volumesMountedBy } from "../pods.ts";
import type { Actor } from "../powers.ts";
import type { StepKind } from "../steps.ts";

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

export function* enterPods(position: Position, namespace: string): Iterable<Move> {
  const { powers, targets } = position;
  for (const entrance of ENTRANCES) {
    const viaNode = entrance.kind === "node-proxy";
    const request = ask(entrance.verbs, entrance.resource, viaNode ? "" : namespace);
    const names = new Set(powers.names(request));
    if (names.size === 0) continue;
    const forAny = powers.may([request], entrance.by);
    for (const target of targets.podsByNamespace.get(namespace) ?? []) {
      const name = viaNode ? target.pod.spec?.nodeName : target.name;
      const needs = target.running && (forAny ?? (names.has(name) && powers.may([{ ...request, name }], entrance.by)));
      if (needs) yield* contents(position, { kind: entrance.kind, needs, through: target.object }, target, entrance);
    }
  }
}

function* contents(position: Position, way: Way, target: TargetPod, entrance: Entrance): Iterable<Move> {
  const { pod, account, object } = target;
  const { namespace } = object;
  const containers = entrance.containers?.(pod);
  const volumes = containers ? volumesMountedBy(pod, containers) : (pod.spec?.volumes ?? []);
  const referable = containers ? [] : referableSecrets(position, target);
  for (const name of [...referable, ...secretsInside(containers ?? [], volumes)])
    yield { ...way, gain: { kind: "secrets", namespace, name } };
  if (holdsApiToken(volumes, position.targets.audiences) && position.targets.accountExists(namespace, account))
    yield* tokensOf(position, way, namespace, [account]);
}

/** What a new container's environment may name. `undefined` is every Secret. */
function referableSecrets({ targets }: Position, { object, account }: TargetPod): (string | undefined)[] {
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
