// Moves that read Secrets, and that get ServiceAccount tokens from Secrets or from TokenRequests.

import { firstOf } from "../../../base/collections.ts";
import { own } from "../../../base/json.ts";
import { SECRETS, type Secret } from "../../../model/types/core.ts";
import { belongsTo, INVALID_SINCE, serviceAccountNameOf, TOKEN_SECRET_TYPE } from "../../../tokens/legacy-secret.ts";
import { nameOf } from "../../shared/access-model.ts";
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
  UPDATE_VERBS,
} from "../move.ts";

/**
 * More verbs than the reading ones reveal Secrets: an empty `patch` returns the Secret, and a `deletecollection`
 * returns all of them, even in a dry run.
 */
export function* readSecrets({ permissions }: SearchState, namespace: string): Iterable<Move> {
  const reading = check([...READ_VERBS, "patch"], SECRETS, namespace);
  const all = permissions.may([reading]) ?? permissions.may([check(["deletecollection"], SECRETS, namespace, "")]);
  if (all) return yield { kind: "read-secret", needs: all, gain: { kind: "secrets", namespace } };
  for (const name of permissions.names(reading)) {
    const needs = permissions.may([
      name === "" ? check(["list", "watch"], SECRETS, namespace, name) : { ...reading, name },
    ]);
    if (needs) yield { kind: "read-secret", needs, gain: { kind: "secrets", namespace, name: name || undefined } };
  }
}

export function* requestTokens(state: SearchState, namespace: string): Iterable<Move> {
  const request = check(["create"], "serviceaccounts/token", namespace);
  if (state.permissions.names(request).length === 0) return;
  for (const name of state.cluster.serviceAccountsIn(namespace)) {
    const needs = state.permissions.may([{ ...request, name }], isNotNode);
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
  const technique = createTokenSecret(state, namespace) ?? changeTokenSecret(state, namespace);
  if (technique) yield* gainTokens(state, technique, namespace);
}

/** The new Secret must be readable afterwards: either every Secret is, or a readable name is still free. */
function createTokenSecret({ cluster, permissions, gains }: SearchState, namespace: string): Technique | undefined {
  return firstOf([undefined, ...gains.secretNamesIn(""), ...gains.secretNamesIn(namespace)], (name) => {
    const through = name === undefined ? undefined : { kind: "Secret", namespace, name };
    const uses = gains.stepOf({ kind: "secrets", namespace, name });
    if (uses === undefined || (through && cluster.model.find(through))) return undefined;
    const needs = mayCreate(permissions, { resource: SECRETS, namespace, name });
    return needs && { kind: "write-token-secret", needs, through, uses };
  });
}

function changeTokenSecret(state: SearchState, namespace: string): Technique | undefined {
  return firstOf(heldTokenSecrets(state, namespace), ({ secret, uses }) => {
    const needs = secret.immutable
      ? undefined
      : state.permissions.may([check(UPDATE_VERBS, SECRETS, namespace, secret.metadata.name)]);
    return needs && { kind: "write-token-secret", needs, through: nameOf(secret), uses };
  });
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
