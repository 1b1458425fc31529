// The ValidatingAdmissionPolicy admission plug-in. CEL is loaded by the first write after a policy is bound, and that
// write waits for it.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating/plugin.go.

import type { Verdict } from "../../../authz/authorizer.ts";
import type { Awaitable } from "../../../base/async.ts";
import { unavailable } from "../../../model/status.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../plugin.ts";
import { isNeededToStart } from "../../shared/matching.ts";
import type { PolicyDeps, PolicyDispatcher } from "./dispatcher.ts";
import { EXEMPT_RESOURCES, PolicyIndex } from "./policy-index.ts";

export class ValidatingAdmissionPolicyPlugin implements AdmissionPlugin {
  readonly #deps: PolicyDeps;
  readonly #index: PolicyIndex;
  #dispatcher: Promise<PolicyDispatcher> | undefined;
  #isStarting = true;

  constructor(deps: PolicyDeps) {
    this.#deps = {
      ...deps,
      authorizer: { authorize: (request) => this.#forbidWaitDuringStartUp(deps.authorizer.authorize(request)) },
    };
    this.#index = new PolicyIndex(deps.objects);
  }

  validate(request: AdmissionRequest): Awaitable<void> {
    if (this.#index.bound.length === 0 || EXEMPT_RESOURCES.has(request.resource)) return;
    if (this.#isStarting && isNeededToStart(request)) return;
    this.#dispatcher ??= import("./dispatcher.ts").then(({ PolicyDispatcher }) => new PolicyDispatcher(this.#deps));
    return this.#dispatcher.then((dispatcher) => dispatcher.validate(this.#index.bound, request));
  }

  /**
   * Ends start-up, during which the server's own writes skip policies: nobody can fix a policy before the server runs.
   */
  start(): void {
    this.#isStarting = false;
  }

  /**
   * Throws during start-up instead of waiting for an authorization webhook, which could hang. No failure policy ignores
   * this error, and controllers retry.
   */
  #forbidWaitDuringStartUp(verdict: Awaitable<Verdict>): Awaitable<Verdict> {
    if (!this.#isStarting || !(verdict instanceof Promise)) return verdict;
    verdict.catch(() => {});
    throw unavailable("policies wait for no authorization webhook while the server is starting");
  }
}
