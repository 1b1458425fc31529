// The server's options and their defaults. The flags that set them are in cli/commands/serve/flags.
// Upstream: k8s.io/kubernetes/pkg/controlplane/apiserver/options/options.go.
import { DAY, HOUR } from "../../base/clock.ts";
import { DEFAULT_FEATURE_GATES, type FeatureGates } from "../../model/feature-gates.ts";
import type { EtcdOptions } from "../../store/etcd/options.ts";
import { DEFAULT_CLEAN_UP_PERIOD } from "../../tokens/legacy-schedule.ts";
import type { AuditOptions } from "./audit/options.ts";
import type { AuthenticationOptions } from "./authentication/options.ts";
import type { AuthorizationOptions } from "./authorization/options.ts";
import { DEFAULT_LIMITS, type LimitOptions } from "./limits.ts";

/** In the order in which they run. All are on unless disabled. */
export const ADMISSION_PLUGINS = [
  "NamespaceLifecycle",
  "ServiceAccount",
  "NodeRestriction",
  "TaintNodesByCondition",
  "CertificateApproval",
  "CertificateSigning",
  "CertificateSubjectRestriction",
  "MutatingAdmissionWebhook",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionWebhook",
] as const;
export type AdmissionPluginName = (typeof ADMISSION_PLUGINS)[number];

/** Each is the flag of `kubevouch serve` of the same name. Durations are in milliseconds. */
export interface ServerOptions
  extends AuditOptions,
    EtcdOptions,
    LimitOptions,
    AuthenticationOptions,
    AuthorizationOptions {
  /** Undefined keeps everything in memory. */
  readonly dataDir: string | undefined;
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

  readonly disableAdmissionPlugins: readonly string[];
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
  bindAddress: "127.0.0.1",
  securePort: 6443,
  enableBootstrapTokenAuth: false,
  clusterSigningDuration: 365 * DAY,
  authorizationMode: ["Node", "RBAC"],
  disableAdmissionPlugins: [],
  serviceAccountIssuer: ["https://kubernetes.default.svc.cluster.local"],
  serviceAccountKeyFile: [],
  serviceAccountExtendTokenExpiration: true,
  serviceAccountLookup: true,
  legacyServiceAccountTokenCleanUpPeriod: DEFAULT_CLEAN_UP_PERIOD,
};

export function apiAudiencesOf({ apiAudiences, serviceAccountIssuer }: ServerOptions): readonly string[] {
  return apiAudiences?.length ? apiAudiences : serviceAccountIssuer;
}
