// The plug-in ValidatingAdmissionPolicy. CEL is loaded by the first write under a bound policy, which waits for it.

import type { Verdict } from "../../authz/authorizer.ts";
import type { Awaitable } from "../../base/async.ts";
import { unavailable } from "../../model/status.ts";
import { POLICIES, POLICY_BINDINGS } from "../../model/types/admission-policy.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";
import { isNeededToStart } from "../start-up.ts";
import type { Dispatcher, PolicySources } from "./dispatcher.ts";
import { PolicyIndex } from "./policy-index.ts";

/** A bad policy can always be removed, and no policy can stop the questions that other servers ask. */
const EXEMPT: ReadonlySet<string> = new Set([
  POLICIES,
  POLICY_BINDINGS,
  "tokenreviews.authentication.k8s.io",
  "selfsubjectreviews.authentication.k8s.io",
  "subjectaccessreviews.authorization.k8s.io",
  "localsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectrulesreviews.authorization.k8s.io",
]);

export class Policies implements AdmissionPlugin {
  readonly #sources: PolicySources;
  readonly #index: PolicyIndex;
  #dispatcher: Promise<Dispatcher> | undefined;
  #isStarting = true;

  constructor(sources: PolicySources) {
    this.#sources = {
      ...sources,
      authorizer: { authorize: (request) => this.#inTime(sources.authorizer.authorize(request)) },
    };
    this.#index = new PolicyIndex(sources.objects);
  }

  validate(request: AdmissionRequest): Awaitable<void> {
    if (this.#index.bound.length === 0 || EXEMPT.has(request.resource)) return;
    if (this.#isStarting && isNeededToStart(request)) return;
    this.#dispatcher ??= import("./dispatcher.ts").then(({ Dispatcher }) => new Dispatcher(this.#sources));
    return this.#dispatcher.then((dispatcher) => dispatcher.validate(this.#index.bound, request));
  }

  /** Until now the server's own writes passed, since only a running server lets anybody mend a policy. */
  start(): void {
    this.#isStarting = false;
  }

  /** A webhook that hangs must not hold up the start. No failure policy absorbs this error, and controllers try again. */
  #inTime(verdict: Awaitable<Verdict>): Awaitable<Verdict> {
    if (!this.#isStarting || !(verdict instanceof Promise)) return verdict;
    verdict.catch(() => {});
    throw unavailable("policies wait for no authorization webhook while the server is starting");
  }
}
