// Moves that read Secrets, and that get ServiceAccount tokens from Secrets or from TokenRequests.

import { firstOf } from "../../../base/collections.ts";
import { own } from "../../../base/json.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { SECRETS, type Secret } from "../../../model/types/core.ts";
import {
  belongsTo,
  INVALID_SINCE,
  SERVICE_ACCOUNT_NAME_KEY,
  serviceAccountNameOf,
  TOKEN_SECRET_TYPE,
} from "../../../tokens/legacy-secret.ts";
import { nameOf } from "../../shared/access-model.ts";
import { SECRET_READING_VERBS } from "../../shared/equivalent-verbs.ts";
import {
  check,
  gainTokens,
  isNotNode,
  type Move,
  mayCreate,
  READ_VERBS,
  type SearchState,
  serviceAccountGain,
  type Technique,
} from "../move.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import type { Need } from "../steps.ts";
import { attemptCreate, attemptDelete, attemptUpdate } from "./writes.ts";

/** The searches that can read every Secret of the cluster, and so need not be asked about each namespace. */
const readingEverywhere = new WeakSet<SearchState>();

/** Every verb that returns a Secret's data counts. Those that write are sent as dry runs, which admission sees too. */
export function* readSecrets(state: SearchState, namespace: string): Iterable<Move> {
  if (namespace !== "" && readingEverywhere.has(state)) return;
  for (const name of state.permissions.names(check(SECRET_READING_VERBS, SECRETS, namespace))) {
    const needs = mayRead(state, namespace, name);
    if (!needs) continue;
    if (!name && namespace === "") readingEverywhere.add(state);
    yield { kind: "read-secret", needs, gain: { kind: "secrets", namespace, name: name || undefined } };
    if (!name) return;
  }
}

/** Without a name, it is about every Secret. So it is with "", which only a request for the collection has. */
function mayRead(state: SearchState, namespace: string, name: string | undefined): Need[] | undefined {
  const { cluster, permissions } = state;
  const dryRun = (verb: string, operation: Write["operation"], asked: string | undefined): Need[] | undefined =>
    attempt(state, {
      kind: "read-secret",
      authorize: (eligible) => permissions.may([check([verb], SECRETS, namespace, asked)], eligible),
      variations() {
        const oldObject = name ? cluster.model.find({ kind: "Secret", namespace, name })?.object : undefined;
        return [[{ operation, resource: SECRETS, namespace, name: name || undefined, oldObject }]];
      },
    });
  return (
    permissions.may([check(name === "" ? ["list", "watch"] : READ_VERBS, SECRETS, namespace, name)]) ??
    (name === "" ? undefined : (dryRun("patch", "UPDATE", name) ?? dryRun("delete", "DELETE", name))) ??
    (name ? undefined : dryRun("deletecollection", "DELETE", ""))
  );
}

export function* requestTokens(state: SearchState, namespace: string): Iterable<Move> {
  const { permissions } = state;
  const resource = "serviceaccounts/token";
  if (permissions.names(check(["create"], resource, namespace)).length === 0) return;
  for (const name of serviceAccountsToGain(state, namespace)) {
    const needs = attempt(state, {
      kind: "token-request",
      authorize: (eligible) =>
        permissions.may([check(["create"], resource, namespace, name)], (each) => isNotNode(each) && eligible(each)),
      variations: () => [[{ operation: "CREATE", resource, namespace, name }]],
    });
    if (needs) yield* gainTokens(state, { kind: "token-request", needs }, namespace, [name]);
  }
}

export function* useTokenSecrets(state: SearchState, namespace: string): Iterable<Move> {
  for (const { secret, uses } of heldTokenSecrets(state, namespace)) {
    const gain = serviceAccountGain(state.cluster, namespace, serviceAccountNameOf(secret));
    if (isTokenValid(state, secret)) yield { kind: "use-token-secret", needs: [], through: nameOf(secret), uses, gain };
  }
}

/** The token controller puts a token into a Secret for whichever ServiceAccount its annotation names. */
export function* writeTokenSecrets(state: SearchState, namespace: string): Iterable<Move> {
  const { cluster, gains } = state;
  const kind = "write-token-secret";
  // A new Secret must be readable afterwards: either every Secret is, or a readable name is free or can be freed.
  const readable = [...gains.secretNamesIn(""), ...gains.secretNamesIn(namespace)];
  const free = [undefined, ...readable.filter((name) => !dnsSubdomain(name))].flatMap((name) => {
    const through = name === undefined ? undefined : { kind: "Secret", namespace, name };
    const uses = gains.stepOf({ kind: "secrets", namespace, name });
    if (uses === undefined || !mayCreate(state.permissions, { resource: SECRETS, namespace, name })) return [];
    const freeing = through && cluster.model.find(through) ? attemptDelete(state, kind, through, SECRETS) : [];
    return freeing ? [{ through, uses, freeing }] : [];
  });
  const changeable = [...heldTokenSecrets(state, namespace)].filter(({ secret }) => !secret.immutable);
  if (free.length + changeable.length === 0) return;
  for (const account of serviceAccountsToGain(state, namespace)) {
    const fields = { type: TOKEN_SECRET_TYPE, metadata: { annotations: { [SERVICE_ACCOUNT_NAME_KEY]: account } } };
    const technique =
      firstOf(free, ({ through, uses, freeing }): Technique | undefined => {
        const needs = attemptCreate(state, kind, { resource: SECRETS, namespace, name: through?.name, fields });
        return needs && { kind, needs: [...freeing, ...needs], through, uses };
      }) ??
      firstOf(changeable, ({ secret, uses }): Technique | undefined => {
        const needs = attemptUpdate(state, kind, nameOf(secret), { resource: SECRETS, fields });
        return needs && { kind, needs, through: nameOf(secret), uses };
      });
    if (technique) yield* gainTokens(state, technique, namespace, [account]);
  }
}

function serviceAccountsToGain({ cluster, gains }: SearchState, namespace: string): string[] {
  return cluster
    .serviceAccountsIn(namespace)
    .filter((name) => gains.stepOf(serviceAccountGain(cluster, namespace, name)) === undefined);
}

function* heldTokenSecrets(
  { cluster, gains }: SearchState,
  namespace: string,
): Iterable<{ secret: Secret; uses: number }> {
  for (const secret of cluster.objectsIn(SECRETS, namespace)) {
    if (secret.type !== TOKEN_SECRET_TYPE) continue;
    const uses = gains.stepOf({ kind: "secrets", namespace, name: secret.metadata.name });
    if (uses !== undefined) yield { secret, uses };
  }
}

/** Whether the server still accepts the Secret's token: it is not invalidated, and its ServiceAccount exists. */
function isTokenValid({ cluster }: SearchState, secret: Secret): boolean {
  const [namespace = "", name] = [secret.metadata.namespace, serviceAccountNameOf(secret)];
  if (own(secret.metadata.labels, INVALID_SINCE)) return false;
  const owner = cluster.serviceAccount(namespace, name);
  return owner?.metadata.uid ? belongsTo(secret, owner) : cluster.serviceAccountExists(namespace, name);
}
