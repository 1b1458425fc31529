// Reads --admission-control-config-file: the credentials that the server presents to admission webhooks.
// Upstream: k8s.io/apiserver/pkg/admission/config.go.
import { dirname, isAbsolute, resolve } from "node:path";
import type { CredentialsFor } from "../../admission/plugins/admission-webhooks/endpoint.ts";
import type { WebhookType } from "../../admission/plugins/admission-webhooks/reply.ts";
import { isJsonObject } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { parseUserCredentials } from "../../outbound/kubeconfig.ts";
import { KubeconfigSection } from "../../outbound/kubeconfig-section.ts";
import { readConfigFile } from "./config-file.ts";
import type { ConfigSection } from "./config-section.ts";

const FORMAT = {
  kind: "AdmissionConfiguration",
  apiVersions: ["apiserver.config.k8s.io/v1", "apiserver.k8s.io/v1alpha1"],
  fields: ["plugins"],
};
const WEBHOOK_KINDS = new Map([
  ["apiserver.config.k8s.io/v1", "WebhookAdmissionConfiguration"],
  ["apiserver.config.k8s.io/v1alpha1", "WebhookAdmission"],
]);
const WEBHOOK_TYPES = new Map<string, WebhookType>([
  ["MutatingAdmissionWebhook", "mutation"],
  ["ValidatingAdmissionWebhook", "validating"],
]);

export function readWebhookCredentials(path: string, log: Log): Partial<Record<WebhookType, CredentialsFor>> {
  const credentials: Partial<Record<WebhookType, CredentialsFor>> = {};
  for (const entry of readConfigFile(path, FORMAT).sections("plugins", ["name", "path", "configuration"])) {
    const plugin = entry.required("name");
    const type = WEBHOOK_TYPES.get(plugin);
    if (!type) log.warn("this plug-in's configuration has no effect here", { file: path, plugin });
    else if (type in credentials) throw entry.problem("name", "this plug-in is listed twice");
    else {
      const kubeconfig = parseKubeconfigPath(entry);
      credentials[type] = kubeconfig === undefined ? undefined : parseCredentials(KubeconfigSection.read(kubeconfig));
    }
  }
  return credentials;
}

function parseKubeconfigPath(entry: ConfigSection): string | undefined {
  const settings =
    entry.section("configuration", ["apiVersion", "kind", "kubeConfigFile"]) ?? readPluginConfigFile(entry);
  if (!settings) return undefined;
  const apiVersion = settings.oneOf("apiVersion", [...WEBHOOK_KINDS.keys()]);
  settings.oneOf("kind", [WEBHOOK_KINDS.get(apiVersion) ?? ""]);
  const path = settings.required("kubeConfigFile");
  if (!isAbsolute(path)) throw settings.problem("kubeConfigFile", "must be an absolute path");
  return path;
}

function readPluginConfigFile(entry: ConfigSection): ConfigSection | undefined {
  const path = entry.text("path");
  if (path === undefined) return undefined;
  return readConfigFile(resolve(dirname(entry.source), path), {
    kind: "WebhookAdmissionConfiguration",
    olderKind: "WebhookAdmission",
    apiVersions: [...WEBHOOK_KINDS.keys()],
    fields: ["kubeConfigFile"],
  });
}

/**
 * A kubeconfig user's name is the webhook host that gets its credentials. The current context's user is the fallback.
 */
function parseCredentials(file: KubeconfigSection): CredentialsFor {
  const listed = file.value("users");
  const names = (Array.isArray(listed) ? listed : []).filter(isJsonObject).map(({ name }) => String(name));
  const users = new Map(names.map((name) => [name, parseUserCredentials(file.entry("user", name))]));
  const context = file.text("current-context") ?? "";
  const fallback = file.hasEntry("context", context) ? file.entry("context", context).text("user") : undefined;
  return (target) => {
    const candidates = [
      ...candidateUserNames(target),
      ...candidateUserNames(target.replace(/:443$/, "")),
      "*",
      fallback ?? "",
    ];
    return users.get(candidates.find((name) => users.has(name)) ?? "") ?? {};
  };
}

/** `a.b.c`, `*.b.c`, `*.c`. */
function candidateUserNames(target: string): string[] {
  const parts = target.split(".");
  return parts.map((_, i) => (i === 0 ? target : ["*", ...parts.slice(i)].join(".")));
}
