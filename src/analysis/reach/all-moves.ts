// The list of all move generators, and the namespaces in which each is worth running. Most subjects have permissions in
// few namespaces, so skipping the others keeps a search quick.
import { SECRETS } from "../../model/types/core.ts";
import { CLUSTER_ROLES, ROLES } from "../../model/types/rbac.ts";
import { SECRET_READING_VERBS } from "../shared/equivalent-verbs.ts";
import { rights, rightsTest, type VerbsOnResource } from "./held-permissions.ts";
import { type Move, type SearchState, WRITE_VERBS } from "./move.ts";
import { mapIamIdentity } from "./moves/aws-auth.ts";
import { bindRoles } from "./moves/bind.ts";
import { obtainBootstrapTokens } from "./moves/bootstrap-tokens.ts";
import { obtainCertificates } from "./moves/certificates.ts";
import { impersonateConstrained } from "./moves/constrained-impersonation.ts";
import { useControllers } from "./moves/controllers.ts";
import { escalateRoles } from "./moves/escalate.ts";
import { useHosts } from "./moves/escapes.ts";
import { impersonate } from "./moves/impersonation.ts";
import { mutateWrites } from "./moves/mutation.ts";
import { runHostPods } from "./moves/new-host-pods.ts";
import { runPods } from "./moves/new-pods.ts";
import { useNodes } from "./moves/nodes.ts";
import { passRights, RBAC_WRITES } from "./moves/pass-rights.ts";
import { enterPods, POD_ENTRANCES } from "./moves/running-pods.ts";
import { readSecrets, requestTokens, useTokenSecrets, writeTokenSecrets } from "./moves/secrets.ts";
import { WORKLOADS } from "./pods/pods.ts";

/** Selects namespaces. If "" is among them, all are meant. */
type NamespaceSelector = (state: SearchState) => ReadonlySet<string>;

interface MoveGenerator {
  readonly moves: (state: SearchState, namespace: string) => Iterable<Move>;
  /** Must include every namespace in which such a move is possible, or the search misses it. More do no harm. */
  readonly namespaces: NamespaceSelector;
}

const whereMakingPods = whereHeld(rights(WRITE_VERBS, "pods", ...WORKLOADS));

/** If two moves have the same gain at the same depth, the answer shows the one that is listed first here. */
export const NAMESPACED_MOVES: readonly MoveGenerator[] = [
  { moves: readSecrets, namespaces: whereHeld(rights(SECRET_READING_VERBS, SECRETS)) },
  { moves: requestTokens, namespaces: whereHeld(rights(["create"], "serviceaccounts/token")) },
  { moves: useTokenSecrets, namespaces: ({ gains }) => gains.secretNamespaces },
  { moves: runPods, namespaces: whereMakingPods },
  { moves: enterPods, namespaces: whereHeld(POD_ENTRANCES) },
  { moves: writeTokenSecrets, namespaces: whereHeld(rights(WRITE_VERBS, SECRETS)) },
  { moves: bindRoles, namespaces: whereHeld(rights(["bind"], ROLES, CLUSTER_ROLES)) },
  { moves: escalateRoles, namespaces: whereHeld(rights(["escalate"], ROLES, CLUSTER_ROLES)) },
  { moves: passRights, namespaces: whereHeld(RBAC_WRITES) },
];
const whereImpersonating = whereHeld(rights(["impersonate"], "users", "serviceaccounts"));

/** Yields every move that is possible in this state. */
export function* movesFrom(state: SearchState): Iterable<Move> {
  for (const { moves, namespaces } of NAMESPACED_MOVES) {
    for (const namespace of state.cluster.namespacesAmong(namespaces(state))) yield* moves(state, namespace);
  }
  yield* runHostPods(state, whereMakingPods(state));
  yield* useHosts(state);
  yield* useNodes(state);
  yield* obtainCertificates(state);
  yield* obtainBootstrapTokens(state);
  yield* impersonateConstrained(state);
  if (whereImpersonating(state).size > 0) yield* impersonate(state);
  yield* mutateWrites(state);
  yield* mapIamIdentity(state);
  yield* useControllers(state);
}

/** Selects the namespaces in which any of the rights is held. */
function whereHeld(anyOf: readonly VerbsOnResource[]): NamespaceSelector {
  const test = rightsTest(anyOf);
  return ({ permissions }) => permissions.namespacesWhere(test);
}
