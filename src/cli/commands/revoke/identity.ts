// Stores the Revocation of a node, a user or a ServiceAccount.
import { valueAt } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { hasReason } from "../../../model/status.ts";
import { OWN_GROUP, type Revocation } from "../../../model/types/kubevouch.ts";
import { nodeUsername, serviceAccountUsername } from "../../../model/users.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { requestJson } from "../../../outbound/request.ts";
import { type Outcome, REVOCATIONS_PATH, throwAsUsageError } from "./submit.ts";

export interface IdentityFlags {
  readonly node?: string;
  readonly user?: string;
  readonly serviceAccount?: { readonly namespace: string; readonly name: string };
}

interface Identity {
  readonly username: string;
  /** The object that shows the name to be spelt right. A user has none. */
  readonly object?: { readonly path: string; readonly description: string };
  readonly advice: string;
}

const SECRETS_ADVICE =
  "Replace the Secrets that it made or could read: a token Secret of another account keeps working, whoever made it.";

/** Each run makes a new Revocation, because an earlier one spares what was issued since. */
export async function revokeIdentity(
  endpoint: Endpoint,
  flags: IdentityFlags,
  reason: string | undefined,
): Promise<Outcome> {
  const { username, object, advice } = identify(flags);
  const { metadata, status } = await createRevocation(endpoint, username, reason).catch(throwAsUsageError);
  const tokens = status?.bootstrapTokens ?? [];
  const isMissing = object && (await isNotFound(endpoint, object.path));
  return {
    summary: `revoked every credential that ${JSON.stringify(username)} has had or obtained so far, by revocation/${metadata.name}`,
    notes: [
      ...tokens.filter(({ ended }) => ended).map(({ id }) => `revoked the bootstrap token ${id}, which joined it`),
      advice,
      ...(flags.node ? [] : [SECRETS_ADVICE]),
    ],
    warnings: [
      ...(isMissing ? [`there is no ${object.description}: check the name`] : []),
      ...(tokens.some(({ ended }) => !ended)
        ? ["bootstrap tokens remain that can join under other names: delete any that the machine held"]
        : []),
    ],
  };
}

function identify({ node, user = "", serviceAccount }: IdentityFlags): Identity {
  if (node)
    return {
      username: nodeUsername(node),
      object: { path: `/api/v1/nodes/${node}`, description: `Node ${node}` },
      advice: "Replace the Secrets that its pods used. To join under this name again, make a new bootstrap token.",
    };
  if (!serviceAccount)
    return {
      username: user,
      advice:
        "Credentials of unknown age (token file, front proxy, opaque webhook tokens) stay refused, even new ones. If the user logs in elsewhere, end those sessions there too.",
    };
  const { namespace, name } = serviceAccount;
  return {
    username: serviceAccountUsername(namespace, name),
    object: {
      path: `/api/v1/namespaces/${namespace}/serviceaccounts/${name}`,
      description: `ServiceAccount ${namespace}/${name}`,
    },
    advice: "Its pods are refused until their tokens are renewed: make them again, and its token Secrets too.",
  };
}

async function createRevocation(endpoint: Endpoint, username: string, reason?: string): Promise<Revocation> {
  const readable = username.toLowerCase().match(/[a-z0-9]+/g) ?? ["user"];
  const metadata = { generateName: `${readable.join("-").slice(0, 56)}-` };
  const body = { apiVersion: `${OWN_GROUP}/v1`, kind: "Revocation", metadata, spec: { username, reason } };
  const answer = await requestJson(endpoint, { method: "POST", path: REVOCATIONS_PATH, body }).catch((thrown) => {
    // A server that does not know the field drops it, and then misses the ids.
    if (hasReason(thrown, "Invalid") && thrown.message.includes("spec.credentialIDs: Required"))
      throw new UsageError("nothing was revoked: this server cannot revoke by name. Upgrade it, and every replica");
    throw thrown;
  });
  if (valueAt(answer, ["spec", "username"]) === username && valueAt(answer, ["status", "revokedAt"]))
    return answer as Revocation;
  throw new UsageError("the server's answer is not the Revocation that was sent");
}

function isNotFound(endpoint: Endpoint, path: string): Promise<boolean> {
  return requestJson(endpoint, { method: "GET", path }).then(
    () => false,
    (thrown) => hasReason(thrown, "NotFound"),
  );
}
