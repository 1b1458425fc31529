// Reads and validates the AuthorizationConfiguration of --authorization-config.
// Upstream: k8s.io/apiserver/pkg/apis/apiserver/validation/validation.go.
import { isAbsolute } from "node:path";
import { REVIEW_VERSIONS, type ReviewVersion } from "../../../authz/webhook/review-spec.ts";
import {
  DEFAULT_AUTHORIZED_TTL,
  DEFAULT_UNAUTHORIZED_TTL,
  FAILURE_POLICIES,
  MAX_WEBHOOK_TIMEOUT_MS,
  type Webhook,
} from "../../../authz/webhook/webhook-authorizer.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { inClusterEndpoint } from "../../../outbound/in-cluster.ts";
import { readKubeconfig } from "../../../outbound/kubeconfig.ts";
import { readConfigFile } from "../config-file.ts";
import type { ConfigSection } from "../config-section.ts";
import { AUTHORIZATION_MODES, type LocalMode } from "../options.ts";
import { compileMatchConditions } from "./match-conditions.ts";

export type ConfiguredAuthorizer = LocalMode | Webhook;

const FORMAT = {
  kind: "AuthorizationConfiguration",
  apiVersions: ["v1", "v1beta1", "v1alpha1"].map((version) => `apiserver.config.k8s.io/${version}`),
  fields: ["authorizers"],
};
const WEBHOOK_FIELDS = [
  "timeout",
  "failurePolicy",
  "subjectAccessReviewVersion",
  "connectionInfo",
  "authorizedTTL",
  "unauthorizedTTL",
  "cacheAuthorizedRequests",
  "cacheUnauthorizedRequests",
  "matchConditionSubjectAccessReviewVersion",
  "matchConditions",
];

export function readAuthorizationConfig(path: string): ConfiguredAuthorizer[] {
  const file = readConfigFile(path, FORMAT);
  const entries = file.sections("authorizers", ["type", "name", "webhook"]);
  if (entries.length === 0) throw file.problem("authorizers", "needs at least one authorizer");
  return entries.map((entry, index) => parseAuthorizer(entry, entries.slice(0, index)));
}

function parseAuthorizer(entry: ConfigSection, earlier: readonly ConfigSection[]): ConfiguredAuthorizer {
  const [type, name] = [entry.oneOf("type", AUTHORIZATION_MODES), entry.required("name")];
  const fault = dnsSubdomain(name);
  if (fault) throw entry.problem("name", fault);
  for (const field of type === "Webhook" ? ["name"] : ["name", "type"]) {
    const duplicate = earlier.find((other) => other.text(field) === entry.text(field));
    if (duplicate) throw entry.problem(field, `is the same as that of ${duplicate.path}`);
  }
  if (type === "Webhook")
    return parseWebhook(name, entry.section("webhook", WEBHOOK_FIELDS) ?? entry.missing("webhook"));
  if (entry.has("webhook")) throw entry.problem("webhook", "is only for the type Webhook");
  if (name !== type.toLowerCase()) throw entry.problem("name", `must be ${type.toLowerCase()} for the type ${type}`);
  return type;
}

function parseWebhook(name: string, section: ConfigSection): Webhook {
  const timeout = section.duration("timeout") ?? section.missing("timeout");
  if (timeout === 0 || timeout > MAX_WEBHOOK_TIMEOUT_MS)
    throw section.problem("timeout", "must be over 0s and at most 30s");
  const version = section.oneOf("subjectAccessReviewVersion", REVIEW_VERSIONS);
  const connection = section.section("connectionInfo", ["type", "kubeConfigFile"]) ?? section.missing("connectionInfo");
  // As in Kubernetes, a lifetime of 0s is the default one. Only the switch turns a cache off.
  const ttl = (field: string, fallback: number, switchField: string): number => {
    const lifetime = section.duration(field) || fallback;
    return section.flag(switchField) === false ? 0 : lifetime;
  };
  return {
    name,
    timeout,
    version,
    failurePolicy: section.oneOf("failurePolicy", FAILURE_POLICIES),
    authorizedTtl: ttl("authorizedTTL", DEFAULT_AUTHORIZED_TTL, "cacheAuthorizedRequests"),
    unauthorizedTtl: ttl("unauthorizedTTL", DEFAULT_UNAUTHORIZED_TTL, "cacheUnauthorizedRequests"),
    matches: compileMatchConditions(section),
    endpoint: parseConnectionInfo(connection, version),
  };
}

function parseConnectionInfo(connection: ConfigSection, version: ReviewVersion): Endpoint {
  if (connection.oneOf("type", ["KubeConfigFile", "InClusterConfig"]) === "KubeConfigFile") {
    const path = connection.required("kubeConfigFile");
    if (!isAbsolute(path)) throw connection.problem("kubeConfigFile", "must be an absolute path");
    return reportAtField(connection, "kubeConfigFile", () => readKubeconfig(path));
  }
  if (connection.has("kubeConfigFile"))
    throw connection.problem("kubeConfigFile", "is only for the type KubeConfigFile");
  const cluster = reportAtField(connection, "type", inClusterEndpoint);
  if (!cluster)
    throw connection.problem(
      "type",
      "InClusterConfig works only in a pod: KUBERNETES_SERVICE_HOST or _PORT is not set",
    );
  // A missing token stops the start, not the first request.
  reportAtField(connection, "type", () => cluster.token?.());
  return { ...cluster, server: `${cluster.server}/apis/authorization.k8s.io/${version}/subjectaccessreviews` };
}

function reportAtField<T>(section: ConfigSection, field: string, read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    throw section.problem(field, messageOf(thrown));
  }
}
