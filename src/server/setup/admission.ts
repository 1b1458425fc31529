// Builds the admission chain. A new plug-in gets a line here, and its place in ADMISSION_PLUGINS.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/plugins.go.

import { admissionChain } from "../../admission/chain.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import { AdmissionWebhooks } from "../../admission/plugins/admission-webhooks/index.ts";
import { certificateApproval } from "../../admission/plugins/certificate-approval.ts";
import { certificateSigning } from "../../admission/plugins/certificate-signing.ts";
import { certificateSubjectRestriction } from "../../admission/plugins/certificate-subject-restriction.ts";
import { namespaceLifecycle } from "../../admission/plugins/namespace-lifecycle.ts";
import { nodeRestriction } from "../../admission/plugins/node-restriction/index.ts";
import { podSecurity } from "../../admission/plugins/pod-security/index.ts";
import { serviceAccountAdmission } from "../../admission/plugins/service-account/index.ts";
import { taintNodesByCondition } from "../../admission/plugins/taint-nodes-by-condition.ts";
import { ValidatingAdmissionPolicyPlugin } from "../../admission/plugins/validating-admission-policy/index.ts";
import type { MatchDeps } from "../../admission/shared/matching.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { Catalog } from "../../registry/catalog.ts";
import { equivalentForms } from "../../registry/equivalents.ts";
import type { SharedReader } from "../../store/cluster.ts";
import type { AdmissionConfig } from "../config/admission.ts";
import { ADMISSION_PLUGINS, type AdmissionPluginName } from "../config/options.ts";
import type { ServerDeps } from "./server-deps.ts";

export interface Admission {
  readonly chain: Required<AdmissionPlugin>;
  /** The same, without the plug-ins that look only at stored kinds. */
  readonly reviewChain: Required<AdmissionPlugin>;
  readonly webhooks: AdmissionWebhooks;
  readonly policies: ValidatingAdmissionPolicyPlugin;
}

/** These can do nothing to a review, so it skips them. A plug-in that is not listed here sees reviews. */
const SKIPPED_BY_REVIEWS: readonly AdmissionPluginName[] = [
  "NamespaceLifecycle",
  "ServiceAccount",
  "TaintNodesByCondition",
  "PodSecurity",
  "CertificateApproval",
  "CertificateSigning",
  "CertificateSubjectRestriction",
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
  const enabled: AdmissionPlugin[] = [];
  const plugins: Record<AdmissionPluginName, () => AdmissionPlugin> = {
    NamespaceLifecycle: () => namespaceLifecycle({ objects: shared }),
    ServiceAccount: () => serviceAccountAdmission({ objects: shared }),
    NodeRestriction: () => nodeRestriction({ objects, authorizer }),
    TaintNodesByCondition: taintNodesByCondition,
    PodSecurity: () => podSecurity({ namespaces: shared, pods: objects, config: config?.podSecurity }),
    CertificateApproval: certificateApproval,
    CertificateSigning: certificateSigning,
    CertificateSubjectRestriction: certificateSubjectRestriction,
    MutatingAdmissionWebhook: () => webhooks.mutating(admissionChain([...enabled])),
    ValidatingAdmissionPolicy: () => policies,
    ValidatingAdmissionWebhook: () => webhooks.validating(),
  };
  const forReviews: AdmissionPlugin[] = [];
  for (const name of ADMISSION_PLUGINS) {
    if (options.disableAdmissionPlugins.includes(name)) continue;
    const plugin = plugins[name]();
    enabled.push(plugin);
    if (!SKIPPED_BY_REVIEWS.includes(name)) forReviews.push(plugin);
  }
  return { chain: admissionChain(enabled), reviewChain: admissionChain(forReviews), webhooks, policies };
}

async function loadAdmissionConfig({ options, log }: ServerDeps): Promise<AdmissionConfig | undefined> {
  const path = options.admissionControlConfigFile;
  return path === undefined ? undefined : (await import("../config/admission.ts")).readAdmissionConfig(path, log);
}
