// The kinds of move, and where each is worth trying. Most subjects hold rights in few namespaces, and for few moves.
import { SECRETS } from "../../model/types/core.ts";
import { CLUSTER_ROLES, ROLES } from "../../model/types/rbac.ts";
import { type Right, rightsTest } from "./held-permissions.ts";
import { CHANGE, type Move, type Position, READ } from "./move.ts";
import { bindRoles } from "./moves/bind.ts";
import { obtainCertificates } from "./moves/certificates.ts";
import { escalateRoles } from "./moves/escalate.ts";
import { impersonate } from "./moves/impersonation.ts";
import { runPods } from "./moves/new-pods.ts";
import { useNodes } from "./moves/nodes.ts";
import { ENTRANCES, enterPods } from "./moves/running-pods.ts";
import { readSecrets, requestTokens, useTokenSecrets, writeTokenSecrets } from "./moves/secrets.ts";
import { WORKLOADS } from "./pods.ts";

/** Some namespaces. Where "" is among them, all. */
type Places = (position: Position) => ReadonlySet<string>;

interface Tactic {
  readonly moves: (position: Position, namespace: string) => Iterable<Move>;
  /** It must have every namespace in which there can be such a move, or ways are missed. It may have more. */
  readonly places: Places;
}

const WRITE = ["create", ...CHANGE];

/** Of two ways to the same gain at the same depth, the earlier one here is shown. */
export const IN_NAMESPACE: readonly Tactic[] = [
  { moves: readSecrets, places: whereHeld(rights([...READ, "patch", "deletecollection"], SECRETS)) },
  { moves: requestTokens, places: whereHeld(rights(["create"], "serviceaccounts/token")) },
  { moves: useTokenSecrets, places: ({ loot }) => loot.secretNamespaces },
  { moves: runPods, places: whereHeld(rights(WRITE, "pods", ...WORKLOADS)) },
  { moves: enterPods, places: whereHeld(ENTRANCES) },
  { moves: writeTokenSecrets, places: whereHeld(rights(WRITE, SECRETS)) },
  { moves: bindRoles, places: whereHeld(rights(["bind"], ROLES, CLUSTER_ROLES)) },
  { moves: escalateRoles, places: whereHeld(rights(["escalate"], ROLES, CLUSTER_ROLES)) },
];
const whereImpersonating = whereHeld(rights(["impersonate"], "users", "serviceaccounts"));

export function* movesFrom(position: Position): Iterable<Move> {
  for (const { moves, places } of IN_NAMESPACE) {
    for (const namespace of position.targets.namespacesAmong(places(position))) yield* moves(position, namespace);
  }
  yield* useNodes(position);
  yield* obtainCertificates(position);
  if (whereImpersonating(position).size > 0) yield* impersonate(position);
}

function rights(verbs: readonly string[], ...resources: string[]): Right[] {
  return resources.map((resource) => ({ verbs, resource }));
}

function whereHeld(anyOf: readonly Right[]): Places {
  const test = rightsTest(anyOf);
  return ({ powers }) => powers.namespacesWhere(test);
}
