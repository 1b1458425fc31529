import type { Node } from "../../model/types/core.ts";
import type { KindRules } from "../kind-rules.ts";

export const nodeRules: KindRules<Node> = {
  keepsStatusOnCreate: true,
  finalizersNeedDomain: true,
  fields: { "spec.unschedulable": ({ spec }) => String(spec?.unschedulable ?? false) },

  defaults({ status }) {
    if (status?.capacity) status.allocatable ??= { ...status.capacity };
  },

  prepare({ spec }) {
    delete spec?.configSource;
  },
};
