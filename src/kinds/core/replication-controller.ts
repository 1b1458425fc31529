import type { StringMap } from "../../model/objects.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { filler } from "../defaults.ts";
import { REPLICATED, type Workload, workloadCauses } from "./pod/template.ts";

const fillReplicated = filler({ spec: REPLICATED });

export const replicationControllerStrategy: Strategy<Workload<StringMap>> = {
  defaults(controller) {
    fillReplicated(controller);
    const { metadata, spec } = controller;
    const labels = spec?.template?.metadata?.labels;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },

  validate: (controller) =>
    workloadCauses({
      ...controller,
      spec: { ...controller.spec, selector: { matchLabels: controller.spec?.selector ?? {} } },
    }),
};
