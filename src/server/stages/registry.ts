// The kinds that are served with their rules, and the admission that their writes pass.
import { admissionChain } from "../../admission/chain.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { withEventWriteTimes } from "../../controllers/event-expiry.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { PODS } from "../../model/types/pod.ts";
import type { Registry } from "../../registry/call.ts";
import { Catalog } from "../../registry/catalog.ts";
import { builtInRules } from "../../registry/kinds/index.ts";
import type { Foundation } from "../foundation.ts";
import { type Admission, admission } from "./admission.ts";

interface Parts {
  readonly authorizer: Authorizer;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
}

export interface RegistryStage extends Pick<Admission, "webhooks" | "policies"> {
  readonly registry: Registry;
  /** Puts a plug-in behind all others. */
  admitLast(plugin: AdmissionPlugin): void;
}

export async function registryStage(foundation: Foundation, parts: Parts): Promise<RegistryStage> {
  const { store, clock, probes } = foundation;
  const catalog = catalogOf(foundation, parts);
  const { chain, webhooks, policies } = await admission(foundation, parts.authorizer, catalog);
  const registry = { catalog, store, clock, admission: probes?.wrapAdmission?.(chain) ?? chain };
  store.indexBy(PODS, "spec.nodeName", ({ spec }) => spec?.nodeName ?? "");
  const admitLast = (plugin: AdmissionPlugin): void => {
    registry.admission = admissionChain([registry.admission, plugin]);
  };
  return { registry, webhooks, policies, admitLast };
}

function catalogOf({ options, store, clock }: Foundation, { rbac, revocations }: Parts): Catalog {
  const typeOf = (apiVersion: string, kind: string): ResourceType | undefined =>
    catalog.findVersion(apiVersion, kind)?.type;
  const rules = builtInRules({ store, rbac, revocations, gates: options.featureGates, clock, typeOf });
  const catalog: Catalog = new Catalog(withEventWriteTimes(rules, clock), store);
  return catalog;
}
