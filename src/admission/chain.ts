import type { Awaitable } from "../base/async.ts";
import type { AdmissionPlugin, AdmissionRequest } from "./plugin.ts";

/** Runs each phase through the plug-ins in order and stops at the first refusal. It waits only if a plug-in does. */
export function admissionChain(plugins: readonly AdmissionPlugin[]): Required<AdmissionPlugin> {
  return {
    mutate: (request) => runPhase("mutate", plugins, request),
    validate: (request) => runPhase("validate", plugins, request),
  };
}

function runPhase(
  phase: keyof AdmissionPlugin,
  plugins: readonly AdmissionPlugin[],
  request: AdmissionRequest,
): Awaitable<void> {
  for (let i = 0; i < plugins.length; i++) {
    const waiting = plugins[i]?.[phase]?.(request);
    if (waiting) return waiting.then(() => runPhase(phase, plugins.slice(i + 1), request));
  }
}
