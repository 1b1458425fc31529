// Moves that get a bootstrap token, which is a Secret in kube-system. Its holder is the user system:bootstrap:ID, in the
// group system:bootstrappers and in those groups below it that the Secret names.
// The rules are those of upstream's k8s.io/kubernetes/plugin/pkg/auth/authenticator/token/bootstrap.
import { memoized } from "../../../base/collections.ts";
import { SECRETS, type Secret } from "../../../model/types/core.ts";
import { withImpliedGroups } from "../../../model/users.ts";
import { BOOTSTRAP_NAMESPACE, BOOTSTRAP_PREFIX, BOOTSTRAP_TYPE } from "../../../tokens/bootstrap-secret.ts";
import { nameOf } from "../../shared/access-model.ts";
import { subjectText } from "../../shared/subjects.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { rightsTest } from "../held-permissions.ts";
import { check, type Move, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import { attemptCreate, attemptUpdate } from "./writes.ts";

const BOOTSTRAPPERS = "system:bootstrappers";
const USER_PREFIX = "system:bootstrap:";
const EXTRA_GROUP = /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/;
const ENABLED = "the API server has --enable-bootstrap-token-auth, as kubeadm's does";
/** A Secret's data is never read from the sources, so its groups, uses and expiry are unknown. */
const USABLE = `${ENABLED}, and the token is in date, authenticates, and has every ${BOOTSTRAPPERS}:… group that is bound`;
const writesSecrets = rightsTest([{ verbs: ["create", ...UPDATE_VERBS], resource: SECRETS }]);

/** What a cluster has of bootstrap tokens. No Secret has the `boundIds`, whose users are bound, or the `spareId`. */
const bootstrapFacts = memoized((cluster: ClusterIndex) => {
  const subjects = [...cluster.subjects.values()];
  const extraGroups = subjects.flatMap(({ kind, name }) => (kind === "Group" && EXTRA_GROUP.test(name) ? name : []));
  const boundIds = subjects.flatMap(({ kind, name }) => (kind === "User" && idIn(name, USER_PREFIX)) || []);
  let spare = 0;
  while (isTaken(cluster, String(spare).padStart(6, "0"))) spare++;
  return {
    groups: [BOOTSTRAPPERS, ...extraGroups.sort()],
    tokens: cluster.objectsIn(SECRETS, BOOTSTRAP_NAMESPACE).filter(isBootstrapToken),
    boundIds: boundIds.filter((id) => !isTaken(cluster, id)),
    spareId: String(spare).padStart(6, "0"),
  };
});

export function* obtainBootstrapTokens(state: SearchState): Iterable<Move> {
  const { cluster, permissions, gains } = state;
  const writes = ["", BOOTSTRAP_NAMESPACE].some((namespace) =>
    permissions.boundRulesIn(namespace).some(({ rules }) => writesSecrets(rules)),
  );
  if (writes) yield* writeTokens(state);
  if (!gains.secretNamespaces.has("") && !gains.secretNamespaces.has(BOOTSTRAP_NAMESPACE)) return;
  for (const secret of bootstrapFacts(cluster).tokens) {
    const through = nameOf(secret);
    const uses = gains.stepOf({ kind: "secrets", namespace: BOOTSTRAP_NAMESPACE, name: through.name });
    if (uses === undefined) continue;
    yield gainToken(cluster, through.name, { kind: "use-bootstrap-token", needs: [], through, uses, assumes: USABLE });
  }
}

/** The author of the Secret picks the token and its groups, so nothing has to be read. */
function* writeTokens(state: SearchState): Iterable<Move> {
  const { cluster, permissions } = state;
  const { tokens, boundIds, spareId } = bootstrapFacts(cluster);
  const kind = "write-bootstrap-token";
  const request = { resource: SECRETS, namespace: BOOTSTRAP_NAMESPACE, fields: { type: BOOTSTRAP_TYPE } };
  const allowedIds = permissions
    .names(check(["create"], SECRETS, BOOTSTRAP_NAMESPACE))
    .flatMap((name) => (name ? (idIn(name, BOOTSTRAP_PREFIX) ?? []) : [spareId, ...boundIds]));
  for (const id of allowedIds.filter((each) => !isTaken(cluster, each))) {
    const name = BOOTSTRAP_PREFIX + id;
    // A policy about one name does not close the way while another name would do.
    const needs = attemptCreate(state, kind, { ...request, name: id === spareId ? undefined : name });
    if (needs) yield gainToken(cluster, name, { kind, needs, assumes: ENABLED });
  }
  for (const through of tokens.filter(({ immutable }) => !immutable).map(nameOf)) {
    const needs = attemptUpdate(state, kind, through, request);
    if (needs) yield gainToken(cluster, through.name, { kind, needs, through, assumes: ENABLED });
  }
}

/** A token that no binding is about has only what every user has. It is shown if a step builds on it. */
function gainToken(cluster: ClusterIndex, secretName: string, technique: Technique): Move {
  const { groups } = bootstrapFacts(cluster);
  const holder = { kind: "User", name: USER_PREFIX + idIn(secretName, BOOTSTRAP_PREFIX) } as const;
  const subjects = [holder, ...groups.map((name) => ({ kind: "Group", name }) as const)];
  return {
    ...technique,
    auxiliary: !subjects.some((subject) => cluster.bindings.has(subjectText(subject))),
    gain: { kind: "identity", holder, user: withImpliedGroups(holder.name, groups), impersonated: false },
  };
}

/** A live cluster may not tell a Secret's type. Then its name decides. */
function isBootstrapToken({ type = BOOTSTRAP_TYPE, metadata: { name = "", deletionTimestamp } }: Secret): boolean {
  return type === BOOTSTRAP_TYPE && !deletionTimestamp && idIn(name, BOOTSTRAP_PREFIX) !== undefined;
}

function isTaken({ model }: ClusterIndex, id: string): boolean {
  return model.find({ kind: "Secret", namespace: BOOTSTRAP_NAMESPACE, name: BOOTSTRAP_PREFIX + id }) !== undefined;
}

function idIn(name: string, prefix: string): string | undefined {
  const id = name.slice(prefix.length);
  return name.startsWith(prefix) && /^[a-z0-9]{6}$/.test(id) ? id : undefined;
}
