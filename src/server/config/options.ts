// The server's options and their defaults. The flags that set them are in cli/commands/serve/flags.
// Upstream: k8s.io/kubernetes/pkg/controlplane/apiserver/options/options.go.
import { DAY, HOUR, MINUTE } from "../../base/clock.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Cidr } from "../../model/addresses.ts";
import { DEFAULT_FEATURE_GATES, type FeatureGates } from "../../model/feature-gates.ts";
import type { EtcdOptions } from "../../store/etcd/options.ts";
import { DEFAULT_CLEAN_UP_PERIOD } from "../../tokens/legacy-schedule.ts";
import type { ControllerOptions } from "./controllers.ts";
import { DEFAULT_LIMITS, type LimitOptions } from "./limits.ts";

/** In the order in which they run. All are on unless disabled, except those of `OPTIONAL_ADMISSION_PLUGINS`. */
export const ADMISSION_PLUGINS = [
  "NamespaceLifecycle",
  "LimitRanger",
  "ServiceAccount",
  "NodeRestriction",
  "TaintNodesByCondition",
  "PodSecurity",
  "Priority",
  "DefaultTolerationSeconds",
  "DefaultStorageClass",
  "StorageObjectInUseProtection",
  "OwnerReferencesPermissionEnforcement",
  "PersistentVolumeClaimResize",
  "RuntimeClass",
  "CertificateApproval",
  "CertificateSigning",
  "CertificateSubjectRestriction",
  "DefaultIngressClass",
  "MutatingAdmissionWebhook",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionWebhook",
  "ResourceQuota",
] as const;
export type AdmissionPluginName = (typeof ADMISSION_PLUGINS)[number];
export const OPTIONAL_ADMISSION_PLUGINS: readonly AdmissionPluginName[] = ["OwnerReferencesPermissionEnforcement"];

/** Each is the flag of `kubevouch serve` of the same name. Durations are in milliseconds. */
export interface ServerOptions
  extends AuditOptions,
    ControllerOptions,
    EtcdOptions,
    LimitOptions,
    AuthenticationOptions,
    AuthorizationOptions {
  /** Undefined keeps everything in memory. */
  readonly dataDir: string | undefined;
  /** No flag of `serve` sets this: it is etcd's, for envtest. A write then outlasts the process, but not a power cut. */
  readonly unsafeNoFsync?: boolean;
  readonly encryptionProviderConfig?: string;
  readonly unsafeStoreKeysUnencrypted?: boolean;
  /** 0 keeps Events for ever. */
  readonly eventTtl: number;

  readonly featureGates: FeatureGates;

  readonly bindAddress: string;
  readonly securePort: number;
  readonly shutdownDelayDuration?: number;
  readonly externalHostname?: string;
  readonly tlsCertFile?: string;
  readonly tlsPrivateKeyFile?: string;
  readonly certDir?: string;
  /** The verbosity of the log. */
  readonly v?: number;

  /** The first range gives the primary IP family. */
  readonly serviceClusterIpRange?: readonly Cidr[];
  readonly serviceNodePortRange?: readonly [first: number, last: number];
  readonly advertiseAddress?: string;

  readonly clientCaFile?: string;
  readonly tokenAuthFile?: string;
  readonly enableBootstrapTokenAuth: boolean;

  readonly clusterSigningDuration: number;
  readonly clusterSigningCertFile?: string;
  readonly clusterSigningKeyFile?: string;
  readonly clusterSigningKubeApiserverClientCertFile?: string;
  readonly clusterSigningKubeApiserverClientKeyFile?: string;
  readonly clusterSigningKubeletClientCertFile?: string;
  readonly clusterSigningKubeletClientKeyFile?: string;
  readonly clusterSigningKubeletServingCertFile?: string;
  readonly clusterSigningKubeletServingKeyFile?: string;

  readonly enableAdmissionPlugins: readonly string[];
  readonly disableAdmissionPlugins: readonly string[];
  readonly allowPrivileged: boolean;
  /** These two are in seconds. */
  readonly defaultNotReadyTolerationSeconds: number;
  readonly defaultUnreachableTolerationSeconds: number;
  readonly admissionControlConfigFile?: string;
  /** From `NAMESPACE/NAME` to `HOST:PORT`. */
  readonly webhookServiceAddress?: ReadonlyMap<string, string>;

  /** The first one signs. */
  readonly serviceAccountIssuer: readonly [string, ...string[]];
  readonly serviceAccountKeyFile: readonly string[];
  readonly serviceAccountSigningKeyFile?: string;
  readonly serviceAccountJwksUri?: string;
  /** Lets anybody read OpenID discovery and the JWKS, which OpenID clients fetch without credentials. */
  readonly publicIssuerDiscovery?: boolean;
  readonly apiAudiences?: readonly string[];
  readonly serviceAccountMaxTokenExpiration?: number;
  readonly serviceAccountExtendTokenExpiration: boolean;
  readonly rootCaFile?: string;

  readonly serviceAccountLookup: boolean;
  readonly serviceAccountPrivateKeyFile?: string;
  readonly legacyServiceAccountTokenCleanUpPeriod: number;
}

export const DEFAULT_DATA_DIR = ".kubevouch";

export const DEFAULT_OPTIONS: ServerOptions = {
  dataDir: DEFAULT_DATA_DIR,
  eventTtl: HOUR,
  ...DEFAULT_LIMITS,
  featureGates: DEFAULT_FEATURE_GATES,
  controllers: ["*"],
  bindAddress: "127.0.0.1",
  securePort: 6443,
  enableBootstrapTokenAuth: false,
  clusterSigningDuration: 365 * DAY,
  authorizationMode: ["Node", "RBAC"],
  enableAdmissionPlugins: [],
  disableAdmissionPlugins: [],
  allowPrivileged: true,
  defaultNotReadyTolerationSeconds: 300,
  defaultUnreachableTolerationSeconds: 300,
  serviceAccountIssuer: ["https://kubernetes.default.svc.cluster.local"],
  serviceAccountKeyFile: [],
  serviceAccountExtendTokenExpiration: true,
  serviceAccountLookup: true,
  legacyServiceAccountTokenCleanUpPeriod: DEFAULT_CLEAN_UP_PERIOD,
};

export function apiAudiencesOf({ apiAudiences, serviceAccountIssuer }: ServerOptions): readonly string[] {
  return apiAudiences?.length ? apiAudiences : serviceAccountIssuer;
}

// The --audit-* options.
export const AUDIT_MODES = ["batch", "blocking", "blocking-strict"] as const;
export type AuditMode = (typeof AUDIT_MODES)[number];

export interface AuditOptions {
  readonly auditPolicyFile?: string;
  /** `-` is standard output. */
  readonly auditLogPath?: string;
  /** In MiB. */
  readonly auditLogMaxsize?: number;
  readonly auditLogMaxbackup?: number;
  /** In days. */
  readonly auditLogMaxage?: number;
  readonly auditLogCompress?: boolean;
  readonly auditLogFormat?: "json";
  readonly auditLogMode?: AuditMode;
}

export function asksForAudit(options: AuditOptions): boolean {
  return Object.entries(options).some(([name, value]) => name.startsWith("audit") && value !== undefined);
}

// The authentication options, and the combinations of them that are rejected.

/** Each field is the `kubevouch serve` flag of the same name. None has a default here, so undefined means not given. */
export interface AuthenticationOptions {
  readonly anonymousAuth?: boolean;
  readonly authenticationConfig?: string;

  readonly requestheaderClientCaFile?: string;
  readonly requestheaderAllowedNames?: readonly string[];
  readonly requestheaderUsernameHeaders?: readonly string[];
  readonly requestheaderUidHeaders?: readonly string[];
  readonly requestheaderGroupHeaders?: readonly string[];
  readonly requestheaderExtraHeadersPrefix?: readonly string[];

  readonly authenticationTokenWebhookConfigFile?: string;
  readonly authenticationTokenWebhookVersion?: string;
  readonly authenticationTokenWebhookCacheTtl?: number;

  readonly oidcIssuerUrl?: string;
  readonly oidcClientId?: string;
  readonly oidcCaFile?: string;
  readonly oidcUsernameClaim?: string;
  readonly oidcUsernamePrefix?: string;
  readonly oidcGroupsClaim?: string;
  readonly oidcGroupsPrefix?: string;
  readonly oidcRequiredClaim?: readonly (readonly [claim: string, value: string])[];
  readonly oidcSigningAlgs?: readonly string[];
}

export const DEFAULT_WEBHOOK_VERSION = "v1beta1";
export const DEFAULT_WEBHOOK_CACHE_TTL = 2 * MINUTE;

/** The flags with each prefix would do nothing without the flag beside it. */
const REQUIRED_BY_PREFIX: readonly (readonly [prefix: string, needed: keyof AuthenticationOptions])[] = [
  ["requestheader", "requestheaderClientCaFile"],
  ["authenticationTokenWebhook", "authenticationTokenWebhookConfigFile"],
  ["oidc", "oidcIssuerUrl"],
  ["oidc", "oidcClientId"],
];

export function validateAuthenticationOptions(options: AuthenticationOptions): void {
  const firstGiven = (prefix: string): string | undefined =>
    Object.entries(options).find(([name, value]) => name.startsWith(prefix) && value !== undefined)?.[0];
  const oidc = firstGiven("oidc");
  if (oidc && options.authenticationConfig)
    throw new UsageError(
      `${toFlagName(oidc)} cannot be combined with --authentication-config: move the issuer into that file`,
    );
  for (const [prefix, needed] of REQUIRED_BY_PREFIX) {
    const given = firstGiven(prefix);
    if (given && options[needed] === undefined)
      throw new UsageError(`${toFlagName(given)} needs ${toFlagName(needed)}`);
  }
  const uidHeaders = options.requestheaderUidHeaders ?? [];
  if (uidHeaders.length > 0 && !uidHeaders.some((name) => name.toLowerCase() === "x-remote-uid"))
    throw new UsageError("--requestheader-uid-headers must include X-Remote-Uid");
}

// The --authorization-* options.
export const AUTHORIZATION_MODES = ["Node", "RBAC", "ABAC", "Webhook", "AlwaysAllow", "AlwaysDeny"] as const;
export type AuthorizationMode = (typeof AUTHORIZATION_MODES)[number];
/** A mode that decides in this process. */
export type LocalMode = Exclude<AuthorizationMode, "Webhook">;

export interface AuthorizationOptions {
  readonly authorizationMode: readonly AuthorizationMode[];
  /** Its authorizers take the place of `authorizationMode`. */
  readonly authorizationConfig?: string;
  readonly authorizationPolicyFile?: string;
  readonly authorizationWebhookConfigFile?: string;
  readonly authorizationWebhookVersion?: "v1" | "v1beta1";
  readonly authorizationWebhookCacheAuthorizedTtl?: number;
  readonly authorizationWebhookCacheUnauthorizedTtl?: number;
}

// The flag that sets a server option, for messages.

/** `--client-ca-file` for the option `clientCaFile`. */
export function toFlagName(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}
