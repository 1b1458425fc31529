// The hooks by which a server's requests come to be recorded as refusals and activity.
import { admissionChain } from "../admission/chain.ts";
import type { AdmissionPlugin } from "../admission/plugin.ts";
import type { TestHooks } from "../server/api/test-hooks.ts";
import type { Engine } from "../server/setup/engine.ts";
import type { Activity } from "./activity.ts";
import type { Refusals } from "./refusals.ts";

type ObservingHooks = Required<Pick<TestHooks, "wrapAdmission" | "onFailure" | "onDecision">>;

/** `engineOf` gives undefined until the engine has started. */
export function observingHooks(
  engineOf: () => Engine | undefined,
  refusals: Refusals,
  activity: Activity,
): ObservingHooks {
  const observer: AdmissionPlugin = {
    validate(write) {
      const engine = engineOf();
      if (engine) activity.recordWrite(write, engine.rbac);
    },
  };
  return {
    wrapAdmission: (chain) => refusals.wrapAdmission(admissionChain([observer, chain])),
    onFailure: (failure) => refusals.record(failure),
    onDecision: (decision) => activity.recordDecision(decision),
  };
}
