import type { Causes } from "../../model/causes.ts";
import { cloneJson } from "../../model/json.ts";
import type { Pod } from "../../model/types/pod.ts";
import type { KindRules } from "../kind-rules.ts";
import { podUpdateCauses } from "./pod-update.ts";

const DEFAULT_GRACE_SECONDS = 30;

export const podRules: KindRules<Pod> = {
  tracksGeneration: true,
  returnsDeleted: true,
  finalizersNeedDomain: true,
  fields: {
    "spec.nodeName": ({ spec }) => spec?.nodeName ?? "",
    "spec.serviceAccountName": ({ spec }) => spec?.serviceAccountName ?? "",
    "status.phase": ({ status }) => status?.phase ?? "",
  },

  defaults({ spec }) {
    if (spec) spec.terminationGracePeriodSeconds ??= DEFAULT_GRACE_SECONDS;
    const account = spec?.serviceAccountName ?? spec?.serviceAccount;
    if (spec && account) spec.serviceAccountName = spec.serviceAccount = account;
  },

  subresources: {
    status: {
      take(result, _sent, old) {
        result.metadata.ownerReferences = cloneJson(old.metadata.ownerReferences);
      },
    },
  },

  prepare(pod, old) {
    if (!old) pod.status = { phase: "Pending" };
  },

  *validate(pod, old): Causes {
    if (old) yield* podUpdateCauses(pod, old);
  },

  gracePeriod({ spec, status }, requested) {
    if (!spec?.nodeName || status?.phase === "Succeeded" || status?.phase === "Failed") return 0;
    const seconds = requested ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
    return seconds < 0 ? 1 : seconds;
  },
};
