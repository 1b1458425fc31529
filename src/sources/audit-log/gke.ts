// GKE rewrites each audit event as an entry of Cloud Audit Logs. This makes an event of it again.
import { isJsonObject, type JsonObject, valueAt } from "../../base/json.ts";

/** From google.rpc.Code. Only a refusal matters, so any other failure becomes 500. */
const HTTP_CODES = new Map<unknown, number>([
  [0, 200],
  [5, 404],
  [7, 403],
  [16, 401],
]);
const DECISION = "authorization.k8s.io/decision";

/** Undefined for an entry of another service. A field that cannot be read is left out, which makes the event invalid. */
export function fromGoogleEntry(payload: unknown, entry: JsonObject): JsonObject | undefined {
  if (!isJsonObject(payload) || (payload.serviceName ?? "k8s.io") !== "k8s.io") return undefined;
  const method = typeof payload.methodName === "string" ? payload.methodName : "";
  const check: unknown = Array.isArray(payload.authorizationInfo) ? payload.authorizationInfo[0] : undefined;
  const resourceName = payload.resourceName ?? valueAt(check, ["resource"]) ?? "";
  const impersonated = valueAt(payload, ["authenticationInfo", "authoritySelector"]);
  const username = valueAt(payload, ["authenticationInfo", "principalEmail"]);
  const granted = valueAt(check, ["granted"]);
  const decision = typeof granted === "boolean" && { [DECISION]: granted ? "allow" : "forbid" };
  return {
    auditID: valueAt(entry, ["operation", "id"]) ?? entry.insertId ?? "",
    stage: "ResponseComplete",
    verb: method.split(".").at(-1),
    requestURI: typeof resourceName === "string" ? buildRequestUri(method, resourceName) : undefined,
    requestReceivedTimestamp: entry.timestamp,
    user: payload.authenticationInfo === undefined && granted === true ? undefined : { username },
    impersonatedUser: impersonated ? { username: impersonated } : undefined,
    userAgent: valueAt(payload, ["requestMetadata", "callerSuppliedUserAgent"]),
    responseStatus: {
      code: HTTP_CODES.get(valueAt(payload, ["status", "code"]) ?? 0) ?? 500,
      message: valueAt(payload, ["status", "message"]),
    },
    annotations: { ...decision, ...(isJsonObject(entry.labels) && entry.labels) },
    requestObject: payload.request,
    responseObject: payload.response,
  };
}

/**
 * The method is such as `io.k8s.core.v1.pods.exec.create`, and the resource such as `core/v1/namespaces/a/pods/p/exec`.
 * Undefined if they disagree. The method's group is reversed and shortened, so only the resource's group is used.
 */
function buildRequestUri(method: string, resourceName: string): string | undefined {
  // The Buffer replaces a lone surrogate, which cannot be encoded.
  const encode = (segments: readonly string[]): string =>
    `/${segments.map((each) => encodeURIComponent(Buffer.from(each).toString())).join("/")}`;
  if (/^io\.k8s\.\w+$/.test(method)) return encode(resourceName.replace(/^\//, "").split("/"));
  const [group = "", version = "", ...rest] = resourceName.split("/");
  const words = method.split(".");
  const [resource, subresource, surplus] = words.slice(words.lastIndexOf(version) + 1, -1);
  if (!words.includes(version) || !resource || surplus) return undefined;
  const inNamespace = rest[0] === "namespaces" && rest[2] === resource;
  const [named, name = ""] = inNamespace ? rest.slice(2) : rest;
  if (named !== resource || (subresource && !name)) return undefined;
  // The name of a plain create comes from its body, which the authorizer never saw.
  const object = subresource ? [name, subresource] : name && words.at(-1) !== "create" ? [name] : [];
  const namespace = inNamespace && resource !== "namespaces" ? rest.slice(0, 2) : [];
  return encode([...(group === "core" ? ["api"] : ["apis", group]), version, ...namespace, resource, ...object]);
}
