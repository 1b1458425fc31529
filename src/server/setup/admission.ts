// Builds the admission chain. A new plug-in gets a line here, and its place in ADMISSION_PLUGINS.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/plugins.go.

import { admissionChain } from "../../admission/chain.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import { AdmissionWebhooks } from "../../admission/plugins/admission-webhooks/index.ts";
import { certificateApproval } from "../../admission/plugins/certificate-approval.ts";
import { certificateSigning } from "../../admission/plugins/certificate-signing.ts";
import { certificateSubjectRestriction } from "../../admission/plugins/certificate-subject-restriction.ts";
import { defaultIngressClass, defaultStorageClass } from "../../admission/plugins/default-classes.ts";
import { defaultTolerationSeconds } from "../../admission/plugins/default-toleration-seconds.ts";
import { denyPrivileged } from "../../admission/plugins/deny-privileged.ts";
import { limitRanger } from "../../admission/plugins/limit-ranger.ts";
import { namespaceLifecycle } from "../../admission/plugins/namespace-lifecycle.ts";
import { nodeRestriction } from "../../admission/plugins/node-restriction/index.ts";
import { ownerReferencesPermissionEnforcement } from "../../admission/plugins/owner-references.ts";
import { podSecurity } from "../../admission/plugins/pod-security/index.ts";
import { priority } from "../../admission/plugins/priority.ts";
import { ResourceQuotaPlugin } from "../../admission/plugins/resource-quota/index.ts";
import { QuotaLedger } from "../../admission/plugins/resource-quota/ledger.ts";
import { runtimeClass } from "../../admission/plugins/runtime-class.ts";
import { serviceAccountAdmission } from "../../admission/plugins/service-account/index.ts";
import { taintNodesByCondition } from "../../admission/plugins/taint-nodes-by-condition.ts";
import { ValidatingAdmissionPolicyPlugin } from "../../admission/plugins/validating-admission-policy/index.ts";
import { persistentVolumeClaimResize, storageObjectInUseProtection } from "../../admission/plugins/volumes.ts";
import type { MatchDeps } from "../../admission/shared/matching.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { Catalog } from "../../registry/catalog.ts";
import { equivalentForms } from "../../registry/equivalents.ts";
import type { SharedReader } from "../../store/cluster.ts";
import type { AdmissionConfig } from "../config/admission.ts";
import { ADMISSION_PLUGINS, type AdmissionPluginName, OPTIONAL_ADMISSION_PLUGINS } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

export interface Admission {
  readonly chain: Required<AdmissionPlugin>;
  /** The same, without the plug-ins that look only at stored kinds. */
  readonly reviewChain: Required<AdmissionPlugin>;
  readonly webhooks: AdmissionWebhooks;
  readonly policies: ValidatingAdmissionPolicyPlugin;
  readonly quotas: QuotaLedger;
}

/** A review passes only these. The others can do nothing to one. */
const SEEN_BY_REVIEWS: readonly AdmissionPluginName[] = [
  "NodeRestriction",
  "MutatingAdmissionWebhook",
  "ValidatingAdmissionPolicy",
  "ValidatingAdmissionWebhook",
];

export async function buildAdmission(deps: ServerDeps, authorizer: Authorizer, catalog: Catalog): Promise<Admission> {
  const { options, store: objects, clock, log, metrics } = deps;
  const config = await loadAdmissionConfig(deps);
  const matching: MatchDeps = { objects, equivalents: (request) => equivalentForms(catalog, request) };
  const webhooks = new AdmissionWebhooks(objects, {
    ...matching,
    authorizer,
    clock,
    log,
    metrics,
    serviceAddresses: options.webhookServiceAddress,
    route: deps.testHooks?.routeWebhook,
    credentials: config?.webhookCredentials ?? {},
  });
  const policies = new ValidatingAdmissionPolicyPlugin({
    ...matching,
    objects,
    authorizer,
    metrics,
    kindOf: (apiVersion, kind) => catalog.findVersion(apiVersion, kind),
  });
  const shared: SharedReader = { get: (resource, namespace, name) => objects.getShared(resource, namespace, name) };
  const enabled: AdmissionPlugin[] = options.allowPrivileged ? [] : [denyPrivileged()];
  const quotas = new QuotaLedger(objects, clock);
  const plugins: Record<AdmissionPluginName, () => AdmissionPlugin> = {
    NamespaceLifecycle: () => namespaceLifecycle({ objects: shared }),
    LimitRanger: () => limitRanger(objects),
    ServiceAccount: () => serviceAccountAdmission({ objects: shared }),
    NodeRestriction: () => nodeRestriction({ objects, authorizer }),
    TaintNodesByCondition: taintNodesByCondition,
    PodSecurity: () => podSecurity({ namespaces: shared, pods: objects, config: config?.podSecurity }),
    Priority: () => priority(objects),
    DefaultTolerationSeconds: () =>
      defaultTolerationSeconds(options.defaultNotReadyTolerationSeconds, options.defaultUnreachableTolerationSeconds),
    DefaultStorageClass: () => defaultStorageClass(objects),
    StorageObjectInUseProtection: storageObjectInUseProtection,
    OwnerReferencesPermissionEnforcement: () =>
      ownerReferencesPermissionEnforcement((apiVersion, kind) => catalog.findVersion(apiVersion, kind)?.type),
    PersistentVolumeClaimResize: () => persistentVolumeClaimResize(shared),
    RuntimeClass: () => runtimeClass(shared),
    CertificateApproval: certificateApproval,
    CertificateSigning: certificateSigning,
    CertificateSubjectRestriction: certificateSubjectRestriction,
    DefaultIngressClass: () => defaultIngressClass(objects),
    MutatingAdmissionWebhook: () => webhooks.mutating(admissionChain([...enabled])),
    ValidatingAdmissionPolicy: () => policies,
    ValidatingAdmissionWebhook: () => webhooks.validating(),
    ResourceQuota: () => new ResourceQuotaPlugin(quotas, objects, clock),
  };
  const forReviews: AdmissionPlugin[] = [];
  for (const name of ADMISSION_PLUGINS) {
    if (options.disableAdmissionPlugins.includes(name)) continue;
    if (OPTIONAL_ADMISSION_PLUGINS.includes(name) && !options.enableAdmissionPlugins.includes(name)) continue;
    const plugin = plugins[name]();
    enabled.push(plugin);
    if (SEEN_BY_REVIEWS.includes(name)) forReviews.push(plugin);
  }
  return { chain: admissionChain(enabled), reviewChain: admissionChain(forReviews), webhooks, policies, quotas };
}

async function loadAdmissionConfig({ options, log }: ServerDeps): Promise<AdmissionConfig | undefined> {
  const path = options.admissionControlConfigFile;
  return path === undefined ? undefined : (await import("../config/admission.ts")).readAdmissionConfig(path, log);
}
