// Reads --admission-control-config-file: the credentials that the server presents to admission webhooks,
// and Pod Security's defaults and exemptions.
// Upstream: k8s.io/apiserver/pkg/admission/config.go.
import { dirname, isAbsolute, resolve } from "node:path";
import type { CredentialsFor } from "../../admission/plugins/admission-webhooks/endpoint.ts";
import type { WebhookType } from "../../admission/plugins/admission-webhooks/reply.ts";
import type { PodSecurityConfig } from "../../admission/plugins/pod-security/index.ts";
import {
  isVersion,
  type LevelVersion,
  MODES,
  type Mode,
  UNRESTRICTED,
} from "../../admission/plugins/pod-security/labels.ts";
import { LEVELS } from "../../admission/plugins/pod-security/standards.ts";
import { isJsonObject } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { dnsLabel, dnsSubdomain, type NameRule } from "../../model/names.ts";
import { parseUserCredentials } from "../../outbound/kubeconfig.ts";
import { KubeconfigSection } from "../../outbound/kubeconfig-section.ts";
import { type ConfigFormat, readConfigFile } from "./config-file.ts";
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
const WEBHOOK_FORMAT = {
  kind: "WebhookAdmissionConfiguration",
  olderKind: "WebhookAdmission",
  apiVersions: [...WEBHOOK_KINDS.keys()],
  fields: ["kubeConfigFile"],
};
const WEBHOOK_TYPES = new Map<string, WebhookType>([
  ["MutatingAdmissionWebhook", "mutation"],
  ["ValidatingAdmissionWebhook", "validating"],
]);

const POD_SECURITY_FORMAT = {
  kind: "PodSecurityConfiguration",
  apiVersions: ["v1", "v1beta1", "v1alpha1"].map((version) => `pod-security.admission.config.k8s.io/${version}`),
  fields: ["defaults", "exemptions"],
};

export interface AdmissionConfig {
  readonly webhookCredentials: Partial<Record<WebhookType, CredentialsFor>>;
  readonly podSecurity?: PodSecurityConfig;
}

export function readAdmissionConfig(path: string, log: Log): AdmissionConfig {
  const listed = new Set<string>();
  let podSecurity: PodSecurityConfig | undefined;
  const credentials: Partial<Record<WebhookType, CredentialsFor>> = {};
  for (const entry of readConfigFile(path, FORMAT).sections("plugins", ["name", "path", "configuration"])) {
    const plugin = entry.required("name");
    const type = WEBHOOK_TYPES.get(plugin);
    if (listed.has(plugin)) throw entry.problem("name", "this plug-in is listed twice");
    if (type || plugin === "PodSecurity") listed.add(plugin);
    if (plugin === "PodSecurity") podSecurity = parsePodSecurity(entry);
    else if (!type) log.warn("this plug-in's configuration has no effect here", { file: path, plugin });
    else {
      const kubeconfig = parseKubeconfigPath(entry);
      credentials[type] = kubeconfig === undefined ? undefined : parseCredentials(KubeconfigSection.read(kubeconfig));
    }
  }
  return { webhookCredentials: credentials, podSecurity };
}

function parsePodSecurity(entry: ConfigSection): PodSecurityConfig | undefined {
  const { kind, apiVersions, fields } = POD_SECURITY_FORMAT;
  const settings =
    entry.section("configuration", ["apiVersion", "kind", ...fields]) ??
    readPluginConfigFile(entry, POD_SECURITY_FORMAT);
  if (!settings) return undefined;
  settings.oneOf("apiVersion", apiVersions);
  settings.oneOf("kind", [kind]);
  const defaults = settings.section(
    "defaults",
    MODES.flatMap((mode) => [mode, `${mode}-version`]),
  );
  const standard = (mode: Mode): LevelVersion => {
    if (!defaults) return UNRESTRICTED;
    const version = defaults.text(`${mode}-version`) ?? "latest";
    if (!isVersion(version)) throw defaults.problem(`${mode}-version`, 'must be "latest" or such as "v1.34"');
    return { level: defaults.oneOf(mode, LEVELS, "privileged"), version };
  };
  const exemptions = settings.section("exemptions", ["namespaces", "usernames", "runtimeClasses"]);
  const exempt = (field: string, rule: NameRule): string[] =>
    (exemptions?.texts(field) ?? []).map((name, index) => {
      const problem = rule(name);
      if (problem && exemptions) throw exemptions.problem(`${field}[${index}]`, problem);
      return name;
    });
  return {
    defaults: { enforce: standard("enforce"), audit: standard("audit"), warn: standard("warn") },
    exemptions: {
      namespaces: exempt("namespaces", dnsLabel),
      usernames: exempt("usernames", (name) => (name ? undefined : "must not be empty")),
      runtimeClasses: exempt("runtimeClasses", dnsSubdomain),
    },
  };
}

function parseKubeconfigPath(entry: ConfigSection): string | undefined {
  const settings =
    entry.section("configuration", ["apiVersion", "kind", "kubeConfigFile"]) ??
    readPluginConfigFile(entry, WEBHOOK_FORMAT);
  if (!settings) return undefined;
  const apiVersion = settings.oneOf("apiVersion", [...WEBHOOK_KINDS.keys()]);
  settings.oneOf("kind", [WEBHOOK_KINDS.get(apiVersion) ?? ""]);
  const path = settings.required("kubeConfigFile");
  if (!isAbsolute(path)) throw settings.problem("kubeConfigFile", "must be an absolute path");
  return path;
}

function readPluginConfigFile(entry: ConfigSection, format: ConfigFormat): ConfigSection | undefined {
  const path = entry.text("path");
  return path === undefined ? undefined : readConfigFile(resolve(dirname(entry.source), path), format);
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
