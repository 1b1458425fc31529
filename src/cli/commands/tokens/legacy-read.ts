// Reads from any cluster what the legacy token cleaner looks at. It asks only for the metadata of Secrets.
import { isJsonObject } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { StatusError } from "../../../model/status.ts";
import type { ServiceAccount } from "../../../model/types/core.ts";
import type { Pod } from "../../../model/types/pod.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { listAll } from "../../../outbound/list.ts";
import { requestJson } from "../../../outbound/request.ts";
import { podsBySecret } from "../../../tokens/legacy-schedule.ts";
import { serviceAccountNameOf, TOKEN_SECRET_TYPE, TRACKING_CONFIG_MAP } from "../../../tokens/legacy-secret.ts";

export interface FoundToken {
  readonly secret: KubeObject;
  readonly account: ServiceAccount | undefined;
  readonly pods: string[];
}

/** Lists the token Secrets in the server's order. Without a namespace, it lists those of all namespaces. */
export async function findTokens(endpoint: Endpoint, namespace: string | undefined): Promise<FoundToken[]> {
  const base = namespace === undefined ? "/api/v1" : `/api/v1/namespaces/${namespace}`;
  const options = { metadataOnly: true, query: { fieldSelector: `type=${TOKEN_SECRET_TYPE}` } };
  const secrets = await collectByKey(listAll(endpoint, `${base}/secrets`, options));
  if (secrets.size === 0) return [];
  const serviceAccounts = await collectByKey(listAll<ServiceAccount>(endpoint, `${base}/serviceaccounts`));
  const tokens = new Map<string, FoundToken>();
  for (const [key, secret] of secrets) {
    tokens.set(key, {
      secret,
      account: serviceAccounts.get(keyInSameNamespace(secret, serviceAccountNameOf(secret))),
      pods: [],
    });
  }
  for await (const pod of listAll<Pod>(endpoint, `${base}/pods`)) {
    for (const [name, pods] of podsBySecret([pod])) tokens.get(keyInSameNamespace(pod, name))?.pods.push(...pods);
  }
  return [...tokens.values()];
}

/** `since` is undefined where the cluster does not record use. */
export async function readTracking(endpoint: Endpoint): Promise<{ since: string | undefined } | "forbidden"> {
  const path = `/api/v1/namespaces/${TRACKING_CONFIG_MAP.namespace}/configmaps/${TRACKING_CONFIG_MAP.name}`;
  try {
    const answer = await requestJson(endpoint, { method: "GET", path });
    const since = isJsonObject(answer) && isJsonObject(answer.data) ? answer.data.since : undefined;
    return { since: typeof since === "string" ? since : undefined };
  } catch (thrown) {
    if (!(thrown instanceof StatusError && [403, 404].includes(thrown.code))) throw thrown;
    return thrown.code === 403 ? "forbidden" : { since: undefined };
  }
}

async function collectByKey<T extends KubeObject>(objects: AsyncIterable<T>): Promise<Map<string, T>> {
  const found = new Map<string, T>();
  for await (const object of objects) found.set(keyInSameNamespace(object, object.metadata.name), object);
  return found;
}

function keyInSameNamespace({ metadata }: KubeObject, name: string | undefined): string {
  return `${metadata.namespace}/${name}`;
}
