// The admission policies of other engines. They may close a way that an answer shows as open.
import { CRDS } from "../../../model/types/crd.ts";
import type { AccessModel } from "../../shared/access-model.ts";

const ENGINES = [
  { engine: "Kyverno", crd: /^(?:clusterpolicies|policies|validatingpolicies\.policies)\.kyverno\.io$/ },
  { engine: "Gatekeeper", crd: /^constrainttemplates\.templates\.gatekeeper\.sh$|\.constraints\.gatekeeper\.sh$/ },
];

/**
 * A phrase for each, such as "Kyverno's ClusterPolicy no-root". Where only an engine's CRDs are known, as in a live
 * cluster, it is "Kyverno's policies".
 */
export function unjudgedPolicies(model: AccessModel): string[] {
  const named = model.inventory.policyContext?.unjudged ?? [];
  const installed = ENGINES.filter(
    ({ engine, crd }) =>
      !named.some((text) => text.startsWith(engine)) &&
      model.all(CRDS).some(({ metadata }) => crd.test(metadata.name ?? "")),
  );
  return [...named, ...installed.map(({ engine }) => `${engine}'s policies`)];
}
