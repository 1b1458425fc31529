import {
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
} from "../../admission/certificates.ts";
import { admissionChain } from "../../admission/chain.ts";
import { namespaceLifecycle } from "../../admission/namespace-lifecycle.ts";
import { nodeRestriction } from "../../admission/node-restriction/index.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import { serviceAccountAdmission } from "../../admission/service-account/index.ts";
import { taintNodesByCondition } from "../../admission/taint-nodes-by-condition.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { Foundation } from "../foundation.ts";
import { ADMISSION_PLUGINS, type AdmissionPluginName } from "../options.ts";

export function admission({ options, store: objects }: Foundation, authorizer: Authorizer): Required<AdmissionPlugin> {
  const plugins: Record<AdmissionPluginName, () => AdmissionPlugin> = {
    NamespaceLifecycle: () => namespaceLifecycle({ objects }),
    ServiceAccount: () => serviceAccountAdmission({ objects }),
    NodeRestriction: () => nodeRestriction({ objects, authorizer }),
    TaintNodesByCondition: taintNodesByCondition,
    CertificateApproval: certificateApproval,
    CertificateSigning: certificateSigning,
    CertificateSubjectRestriction: certificateSubjectRestriction,
  };
  const enabled = ADMISSION_PLUGINS.filter((name) => !options.disableAdmissionPlugins.includes(name));
  return admissionChain(enabled.map((name) => plugins[name]()));
}
