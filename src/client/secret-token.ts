// The token that a cluster without TokenRequest keeps in a Secret for each account.
import { sleep } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { serviceAccountUsername } from "../model/users.ts";
import type { AccountApi } from "./account-api.ts";
import { unverifiedClaims } from "./claims.ts";
import { KubevouchError } from "./error.ts";
import { objectAt, objectsIn } from "./lenient-json.ts";

/** A controller makes the Secret a moment after the account. */
const PAUSES = [0.1, 0.2, 0.4, 0.8, 1.5, 3, 4].map((seconds) => seconds * SECOND);

export async function secretToken(api: AccountApi): Promise<string> {
  let token = await listedToken(api);
  for (const milliseconds of PAUSES) {
    if (token !== undefined) break;
    await pause(api.clock, milliseconds);
    token = await listedToken(api);
  }
  if (token !== undefined) return token;
  throw new KubevouchError(
    "secret-token-missing",
    "the cluster has no TokenRequest API, and the account lists no Secret with its token: is the token controller running?",
  );
}

async function listedToken(api: AccountApi): Promise<string | undefined> {
  const account = await api.account();
  const { uid } = objectAt(account.metadata);
  if (typeof uid !== "string") return undefined;
  for (const { name } of objectsIn(account.secrets)) {
    const secret = typeof name === "string" ? await api.secret(name) : undefined;
    const token = secret && tokenIn(secret, { ...api.settings, uid });
    if (token !== undefined) return token;
  }
  return undefined;
}

/** An account can list any Secret, and annotations can say anything, so the token itself must name the account too. */
function tokenIn(secret: JsonObject, account: { namespace: string; name: string; uid: string }): string | undefined {
  const { annotations, deletionTimestamp } = objectAt(secret.metadata);
  const encoded = objectAt(secret.data).token;
  if (secret.type !== "kubernetes.io/service-account-token" || deletionTimestamp || typeof encoded !== "string")
    return undefined;
  const token = Buffer.from(encoded, "base64").toString();
  const claims = unverifiedClaims(token);
  const belongs =
    objectAt(annotations)["kubernetes.io/service-account.name"] === account.name &&
    objectAt(annotations)["kubernetes.io/service-account.uid"] === account.uid &&
    claims.sub === serviceAccountUsername(account.namespace, account.name) &&
    claims["kubernetes.io/serviceaccount/service-account.uid"] === account.uid;
  return belongs ? token : undefined;
}

/** The clock's timers let the process end, which it must not do while a caller waits. */
async function pause(clock: Clock, milliseconds: number): Promise<void> {
  const keepAlive = setInterval(() => {}, milliseconds);
  await sleep(clock, milliseconds);
  clearInterval(keepAlive);
}
