// The kinds that are served with their rules, and the admission that their writes pass.
import { admissionChain } from "../../admission/chain.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { withEventWriteTimes } from "../../controllers/event-expiry.ts";
import { CrdIndex } from "../../crd/crd-index.ts";
import { builtInStrategies } from "../../kinds/index.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { PODS } from "../../model/types/pod.ts";
import { Catalog } from "../../registry/catalog.ts";
import type { Registry } from "../../registry/request-context.ts";
import { type Admission, admission } from "./admission.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Parts {
  readonly authorizer: Authorizer;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
}

export interface RegistryStage extends Pick<Admission, "webhooks" | "policies"> {
  readonly registry: Registry;
  readonly crds: CrdIndex;
  /** Puts a plug-in behind all others. */
  admitLast(plugin: AdmissionPlugin): void;
}

export async function registryStage(foundation: ServerDeps, parts: Parts): Promise<RegistryStage> {
  const { store, clock, testHooks: probes } = foundation;
  const crds = new CrdIndex(store);
  const catalog = catalogOf(foundation, parts, crds);
  const { chain, webhooks, policies } = await admission(foundation, parts.authorizer, catalog);
  const registry = { catalog, store, clock, admission: probes?.wrapAdmission?.(chain) ?? chain };
  store.indexBy(PODS, "spec.nodeName", ({ spec }) => spec?.nodeName ?? "");
  const admitLast = (plugin: AdmissionPlugin): void => {
    registry.admission = admissionChain([registry.admission, plugin]);
  };
  return { registry, crds, webhooks, policies, admitLast };
}

function catalogOf({ options, store, clock }: ServerDeps, { rbac, revocations }: Parts, crds: CrdIndex): Catalog {
  const typeOf = (apiVersion: string, kind: string): ResourceType | undefined =>
    catalog.findVersion(apiVersion, kind)?.type;
  const rules = builtInStrategies({ store, rbac, revocations, gates: options.featureGates, clock, typeOf });
  const catalog: Catalog = new Catalog(withEventWriteTimes(rules, clock), crds);
  return catalog;
}
