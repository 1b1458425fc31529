// Builds the registry: the served kinds with their strategies, and the admission chain that their writes pass.
// Upstream: k8s.io/kubernetes/pkg/controlplane/apiserver/apis.go.
import { admissionChain } from "../../admission/chain.ts";
import type { AdmissionPlugin } from "../../admission/plugin.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { withEventWriteTimes } from "../../controllers/event-expiry.ts";
import { ConversionWebhooks } from "../../crd/conversion/webhooks.ts";
import { CrdIndex } from "../../crd/crd-index.ts";
import { serviceAllocator } from "../../kinds/core/service/allocator.ts";
import { builtInStrategies } from "../../kinds/index.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { PODS } from "../../model/types/pod.ts";
import type { Service } from "../../model/types/service.ts";
import { Catalog } from "../../registry/catalog.ts";
import type { Registry } from "../../registry/request-context.ts";
import { SharedReads } from "../../registry/shared-reads.ts";
import type { Allocator } from "../../registry/strategy.ts";
import { ServerWorkers } from "../api/workers/workers.ts";
import { type Admission, buildAdmission } from "./admission.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Parts {
  readonly authorizer: Authorizer;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
}

export interface RegistryStage extends Pick<Admission, "webhooks" | "policies" | "quotas"> {
  readonly registry: Registry;
  readonly crds: CrdIndex;
  readonly conversions: ConversionWebhooks;
  readonly allocateService: Allocator<Service>;
  /** Appends a plug-in to the end of the admission chain. */
  admitLast(plugin: AdmissionPlugin): void;
}

export async function buildRegistry(deps: ServerDeps, parts: Parts): Promise<RegistryStage> {
  const { store, clock, testHooks } = deps;
  const serviceAddresses = deps.options.webhookServiceAddress;
  const conversions = new ConversionWebhooks({ clock, serviceAddresses }, testHooks?.routeWebhook);
  const crds = new CrdIndex(store, conversions);
  const allocateService = serviceAllocator(store, deps.options);
  const catalog = buildCatalog(deps, parts, crds, allocateService);
  const { chain, reviewChain, webhooks, policies, quotas } = await buildAdmission(deps, parts.authorizer, catalog);
  const registry = {
    catalog,
    store,
    reads: new SharedReads(clock),
    clock,
    workers: new ServerWorkers(store, clock, deps.options.featureGates),
    admission: testHooks?.wrapAdmission?.(chain) ?? chain,
    reviewAdmission: testHooks?.wrapAdmission?.(reviewChain) ?? reviewChain,
  };
  store.indexBy(PODS, "spec.nodeName", ({ spec }) => spec?.nodeName ?? "");
  const admitLast = (plugin: AdmissionPlugin): void => {
    registry.admission = admissionChain([registry.admission, plugin]);
  };
  return { registry, crds, conversions, webhooks, policies, quotas, admitLast, allocateService };
}

function buildCatalog(
  { options, store, clock }: ServerDeps,
  { rbac, revocations }: Parts,
  crds: CrdIndex,
  allocateService: Allocator<Service>,
): Catalog {
  const typeOf = (apiVersion: string, kind: string): ResourceType | undefined =>
    catalog.findVersion(apiVersion, kind)?.type;
  const strategies = builtInStrategies({
    store,
    rbac,
    revocations,
    gates: options.featureGates,
    clock,
    typeOf,
    allocateService,
  });
  const catalog: Catalog = new Catalog(withEventWriteTimes(strategies, clock), crds);
  return catalog;
}
