// The strategy of Namespaces, with the `finalize` subresource.
// Upstream: k8s.io/kubernetes/pkg/registry/core/namespace.
import { type Causes, invalidValue } from "../../model/causes.ts";
import { qualifiedName } from "../../model/names.ts";
import { NAMESPACE_FINALIZER, type Namespace } from "../../model/types/core.ts";
import { finalizerDomainCauses, nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";

export const namespaceStrategy: Strategy<Namespace> = {
  defaults(namespace) {
    labelWithName(namespace);
    namespace.status = { phase: "Active", ...namespace.status };
  },

  subresources: {
    finalize: {
      take(result, sent) {
        result.spec = sent.spec;
      },
    },
  },

  prepare(namespace, old, { subresource }) {
    labelWithName(namespace);
    if (!old) {
      const finalizers = new Set(namespace.spec?.finalizers).add(NAMESPACE_FINALIZER);
      namespace.spec = { finalizers: [...finalizers] };
      namespace.status = { phase: "Active" };
    } else if (subresource !== "finalize") namespace.spec = old.spec;
  },

  *validate({ metadata, spec, status }): Causes {
    for (const finalizer of spec?.finalizers ?? []) yield* nameCause("spec.finalizers", finalizer, qualifiedName);
    yield* finalizerDomainCauses(spec?.finalizers, "spec.finalizers");
    const phase = metadata.deletionTimestamp ? "Terminating" : "Active";
    if (status?.phase !== phase) yield invalidValue("status.phase", status?.phase, `must be ${phase}`);
  },

  beginDeletion(namespace) {
    namespace.status = { ...namespace.status, phase: "Terminating" };
  },

  holdsDeletion: ({ spec }) => Boolean(spec?.finalizers?.length),
};

/** Policies select namespaces by this label, so nobody may give it another value. */
function labelWithName({ metadata }: Namespace): void {
  if (metadata.name) metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
}
