// Stores the Revocation of one credential.
import { createHash } from "node:crypto";
import { isJsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { hasReason, StatusError } from "../../../model/status.ts";
import { expiryTimestamp, OWN_GROUP, REVOKED, type Revocation } from "../../../model/types/kubevouch.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { ExchangeError } from "../../../outbound/endpoint.ts";
import { requestJson } from "../../../outbound/request.ts";
import type { RevocableCredential } from "./credentials.ts";

export interface Outcome {
  readonly summary: string;
  readonly notes?: readonly string[];
  readonly warnings: readonly string[];
}

export const REVOCATIONS_PATH = `/apis/${OWN_GROUP}/v1/revocations`;
const UNCONFIRMED_EXPIRY_WARNING =
  "the server could not confirm the token's expiry, so the Revocation stays until it is deleted. This happens if the token is from another cluster or is already invalid, or if you may not create tokenreviews";

export async function submitRevocation(
  endpoint: Endpoint,
  credential: RevocableCredential,
  reason: string | undefined,
): Promise<Outcome> {
  const { description, ids, certificate, token, warning } = credential;
  const expirationTimestamp = credential.expires === undefined ? undefined : expiryTimestamp(credential.expires);
  const spec = { credentialIDs: [...ids], certificate, expirationTimestamp, reason };
  const { stored, isNew } = await createRevocation(endpoint, spec).catch(throwAsUsageError);
  const confirmed = !token || (await confirmExpiry(endpoint, token));
  const expiry = confirmed && stored.spec.expirationTimestamp;
  const what = `${description} (${ids.join(", ")})`;
  const done = isNew ? `revoked ${what}` : `${what} was already revoked`;
  return {
    summary: `${done} by revocation/${stored.metadata.name}, until ${expiry ? `it expires at ${expiry}` : "that is deleted"}`,
    warnings: [...(warning ? [warning] : []), ...(confirmed ? [] : [UNCONFIRMED_EXPIRY_WARNING])],
  };
}

/** The name follows from the ids, so that a second revocation finds the first. */
async function createRevocation(
  endpoint: Endpoint,
  spec: Revocation["spec"],
): Promise<{ stored: Revocation; isNew: boolean }> {
  const name = createHash("sha256").update(JSON.stringify(spec.credentialIDs?.toSorted())).digest("hex").slice(0, 16);
  const create = async (metadata: Revocation["metadata"]): Promise<Revocation> => {
    const body = { apiVersion: `${OWN_GROUP}/v1`, kind: "Revocation", metadata, spec };
    const answer = await requestJson(endpoint, { method: "POST", path: REVOCATIONS_PATH, body });
    if (covers(answer, spec)) return answer;
    throw new UsageError("the server's answer is not the Revocation that was sent");
  };
  try {
    return { stored: await create({ name }), isNew: true };
  } catch (thrown) {
    if (!hasReason(thrown, "AlreadyExists")) throw thrown;
  }
  const earlier = await requestJson(endpoint, { method: "GET", path: `${REVOCATIONS_PATH}/${name}` }).catch(
    () => undefined,
  );
  if (covers(earlier, spec)) return { stored: earlier, isNew: false };
  return { stored: await create({ generateName: `${name}-` }), isNew: true };
}

/** Whether a stored Revocation revokes all that is wanted. Its name proves nothing, since any creator can choose it. */
function covers(answer: unknown, wanted: Revocation["spec"]): answer is Revocation {
  if (!isJsonObject(answer) || !isJsonObject(answer.spec) || !isJsonObject(answer.metadata)) return false;
  const { credentialIDs: ids, expirationTimestamp: expiry } = answer.spec;
  const lasts = typeof expiry !== "string" || expiry >= (wanted.expirationTimestamp ?? "");
  const lists = Array.isArray(ids) && (wanted.credentialIDs ?? []).every((id) => ids.includes(id));
  return lists && lasts && !answer.metadata.deletionTimestamp;
}

/** The server believes an expiry only when it has checked the token's signature, which a review makes it do. */
async function confirmExpiry(
  endpoint: Endpoint,
  { text, audiences }: Required<RevocableCredential>["token"],
): Promise<boolean> {
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token: text, audiences } };
  const path = "/apis/authentication.k8s.io/v1/tokenreviews";
  const answer = await requestJson(endpoint, { method: "POST", path, body }).catch(() => undefined);
  return isJsonObject(answer) && isJsonObject(answer.status) && String(answer.status.error).includes(REVOKED);
}

export function throwAsUsageError(thrown: unknown): never {
  // A server that fails, or a proxy before it, may do so after the write.
  if (thrown instanceof ExchangeError || (thrown instanceof StatusError && thrown.code >= 500))
    throw new UsageError(`the revocation is not confirmed: ${thrown.message}`);
  if (!(thrown instanceof StatusError)) throw thrown;
  const cause =
    thrown.code === 404
      ? 'the server is not kubevouch. For another cluster, revoke at the kubevouch that it asks: see "kubevouch webhook-config"'
      : thrown.message;
  throw new UsageError(`nothing was revoked: ${cause}`);
}
