// Reading Secrets, and the tokens that come from Secrets and from requests.

import { firstOf } from "../../../base/collections.ts";
import { own } from "../../../base/json.ts";
import { SECRETS, type Secret } from "../../../model/types/core.ts";
import { accountNameOf, belongsTo, INVALID_SINCE, TOKEN_SECRET_TYPE } from "../../../tokens/legacy-secret.ts";
import { nameOf } from "../../shared/access-model.ts";
import {
  account,
  ask,
  CHANGE,
  isNoNode,
  type Move,
  mayCreate,
  type Position,
  READ,
  tokensOf,
  type Way,
} from "../move.ts";

/** The answer to an empty patch is the Secret, and that to a `deletecollection`, even in a dry run, is all of them. */
export function* readSecrets({ powers }: Position, namespace: string): Iterable<Move> {
  const reading = ask([...READ, "patch"], SECRETS, namespace);
  const all = powers.may([reading]) ?? powers.may([ask(["deletecollection"], SECRETS, namespace, "")]);
  if (all) return yield { kind: "read-secret", needs: all, gain: { kind: "secrets", namespace } };
  for (const name of powers.names(reading)) {
    const needs = powers.may([name === "" ? ask(["list", "watch"], SECRETS, namespace, name) : { ...reading, name }]);
    if (needs) yield { kind: "read-secret", needs, gain: { kind: "secrets", namespace, name: name || undefined } };
  }
}

export function* requestTokens(position: Position, namespace: string): Iterable<Move> {
  const request = ask(["create"], "serviceaccounts/token", namespace);
  if (position.powers.names(request).length === 0) return;
  for (const name of position.targets.accountsIn(namespace)) {
    const needs = position.powers.may([{ ...request, name }], isNoNode);
    if (needs) yield* tokensOf(position, { kind: "token-request", needs }, namespace, [name]);
  }
}

export function* useTokenSecrets(position: Position, namespace: string): Iterable<Move> {
  for (const { secret, uses } of heldTokenSecrets(position, namespace)) {
    const gain = account(position.targets, namespace, accountNameOf(secret));
    if (isLive(position, secret)) yield { kind: "use-token-secret", needs: [], through: nameOf(secret), uses, gain };
  }
}

/** The token controller fills in a Secret for whichever account its annotation names. */
export function* writeTokenSecrets(position: Position, namespace: string): Iterable<Move> {
  const way = newTokenSecret(position, namespace) ?? changedTokenSecret(position, namespace);
  if (way) yield* tokensOf(position, way, namespace);
}

/** It must be one that can be read afterwards: any, or one whose name is granted and still free. */
function newTokenSecret({ targets, powers, loot }: Position, namespace: string): Way | undefined {
  return firstOf([undefined, ...loot.secretNamesIn(""), ...loot.secretNamesIn(namespace)], (name) => {
    const through = name === undefined ? undefined : { kind: "Secret", namespace, name };
    const uses = loot.stepOf({ kind: "secrets", namespace, name });
    if (uses === undefined || (through && targets.model.find(through))) return undefined;
    const needs = mayCreate(powers, { resource: SECRETS, namespace, name });
    return needs && { kind: "write-token-secret", needs, through, uses };
  });
}

function changedTokenSecret(position: Position, namespace: string): Way | undefined {
  return firstOf(heldTokenSecrets(position, namespace), ({ secret, uses }) => {
    const needs = secret.immutable
      ? undefined
      : position.powers.may([ask(CHANGE, SECRETS, namespace, secret.metadata.name)]);
    return needs && { kind: "write-token-secret", needs, through: nameOf(secret), uses };
  });
}

function* heldTokenSecrets({ targets, loot }: Position, namespace: string): Iterable<{ secret: Secret; uses: number }> {
  for (const secret of targets.objectsIn(SECRETS, namespace)) {
    if (secret.type !== TOKEN_SECRET_TYPE) continue;
    const uses = loot.stepOf({ kind: "secrets", namespace, name: secret.metadata.name });
    if (uses !== undefined) yield { secret, uses };
  }
}

function isLive({ targets }: Position, secret: Secret): boolean {
  const [namespace = "", name] = [secret.metadata.namespace, accountNameOf(secret)];
  if (own(secret.metadata.labels, INVALID_SINCE)) return false;
  const owner = targets.account(namespace, name);
  return owner?.metadata.uid ? belongsTo(secret, owner) : targets.accountExists(namespace, name);
}
