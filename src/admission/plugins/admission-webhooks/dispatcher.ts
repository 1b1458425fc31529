// Calls the webhooks that match a request, in order, and applies their responses to it.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook.
import type { Authorizer } from "../../../authz/authorizer.ts";
import { cloneJson, equivalent } from "../../../base/json.ts";
import type { Log } from "../../../base/log.ts";
import { internalError } from "../../../model/status.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden, type RequestVersion } from "../../plugin.ts";
import { type MatchDeps, matchWebhook } from "../../shared/matching.ts";
import { buildReviewRequest, type ReviewRequest } from "../../shared/review-request.ts";
import { WebhookClient, type WebhookClientDeps } from "./client.ts";
import type { Hook, RouteHook } from "./hook-index.ts";
import { applyWebhookPatch } from "./patch.ts";
import { type AdmissionResponse, WebhookCallError, type WebhookType } from "./reply.ts";

export interface WebhookDeps extends MatchDeps, WebhookClientDeps {
  /** Answers the `authorizer` checks in match conditions. */
  readonly authorizer: Authorizer;
  readonly log: Log;
  readonly route?: RouteHook;
}

interface Invocation {
  readonly hook: Hook;
  readonly version: RequestVersion;
  readonly review: ReviewRequest;
  /** The suffix of this call's audit annotation keys, such as `round_0_index_1`. */
  readonly annotationSuffix: string;
}

export class WebhookDispatcher {
  readonly #deps: WebhookDeps;
  readonly #client: WebhookClient;

  constructor(deps: WebhookDeps) {
    this.#deps = deps;
    this.#client = new WebhookClient(deps);
  }

  /**
   * Calls mutating webhooks one at a time. A second and last round reinvokes each with `reinvocationPolicy: IfNeeded`
   * if the object changed after its call.
   */
  async mutate(hooks: readonly Hook[], request: AdmissionRequest, builtIn: Required<AdmissionPlugin>): Promise<void> {
    const reinvocable = new Set<Hook>();
    const toReinvoke = new Set<Hook>();
    let changes = 0;
    const noteChange = (): void => {
      changes++;
      for (const hook of reinvocable) toReinvoke.add(hook);
    };
    const runRound = async (round: number): Promise<void> => {
      for (const [index, hook] of hooks.entries()) {
        if (round > 0 && !toReinvoke.has(hook)) continue;
        const invocation = await this.#prepareInvocation(hook, request, `round_${round}_index_${index}`);
        if (!invocation) continue;
        if (await this.#callMutating(invocation, request)) noteChange();
        if (hook.reinvocationPolicy === "IfNeeded") reinvocable.add(hook);
      }
    };
    await runRound(0);
    if (changes === 0) return;
    await request.pause?.();
    const afterWebhooks = cloneJson(request.object);
    await request.pause?.();
    await builtIn.mutate(request);
    if (!equivalent(request.object, afterWebhooks)) noteChange();
    await runRound(1);
  }

  /** Calls validating webhooks in parallel. The first denial in their order wins, so that timing cannot change it. */
  async validate(hooks: readonly Hook[], request: AdmissionRequest): Promise<void> {
    const invocations: Invocation[] = [];
    for (const hook of hooks) {
      const invocation = await this.#prepareInvocation(hook, request, `round_0_index_${invocations.length}`);
      if (invocation) invocations.push(invocation);
    }
    const outcomes = await Promise.allSettled(invocations.map((each) => this.#call("validating", each, request)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  stop(): void {
    this.#client.stop();
  }

  async #prepareInvocation(
    hook: Hook,
    request: AdmissionRequest,
    annotationSuffix: string,
  ): Promise<Invocation | undefined> {
    const version = matchWebhook(this.#deps, hook, request);
    if (!version) return undefined;
    await request.load?.();
    await request.pause?.();
    const review = await buildReviewRequest(request, version);
    return (await this.#matchesConditions(hook, request, review))
      ? { hook, version, review, annotationSuffix }
      : undefined;
  }

  async #matchesConditions(hook: Hook, request: AdmissionRequest, review: ReviewRequest): Promise<boolean> {
    if (!hook.matchConditions?.length) return true;
    const [{ evaluateMatchConditions }, { buildBindings }] = await Promise.all([
      import("../../shared/match-conditions.ts"),
      import("../../shared/cel-variables.ts"),
    ]);
    const match = await evaluateMatchConditions(
      hook.matchConditions,
      buildBindings(request, review, this.#deps.authorizer),
    );
    if (typeof match === "boolean") return match;
    if (hook.failurePolicy === "Ignore") return false;
    throw newForbidden(request, `webhook ${JSON.stringify(hook.name)}: ${match.failure}`);
  }

  /** Calls one mutating webhook and applies its patch. Resolves to whether the object changed. */
  async #callMutating(invocation: Invocation, request: AdmissionRequest): Promise<boolean> {
    const { hook, version, review, annotationSuffix } = invocation;
    let mutated = false;
    try {
      const response = await this.#call("mutation", invocation, request);
      if (!response?.patch.length) return false;
      const object = await applyWebhookPatch(hook, request, version, review.object, response.patch);
      await request.pause?.();
      mutated = !equivalent(object, request.object);
      request.object = object;
      return mutated;
    } finally {
      const note = JSON.stringify({ configuration: hook.configuration, webhook: hook.name, mutated });
      request.annotate(`mutation.webhook.admission.k8s.io/${annotationSuffix}`, note);
    }
  }

  /** Throws if the request is denied. Resolves to undefined if the call failed under `failurePolicy: Ignore`. */
  async #call(
    type: WebhookType,
    invocation: Invocation,
    request: AdmissionRequest,
  ): Promise<AdmissionResponse | undefined> {
    const { hook, review, annotationSuffix } = invocation;
    // The review is about to be serialized, and in the validating phase all calls start at once.
    await request.pause?.();
    const response = await this.#client.review(type, hook, review);
    if (response instanceof WebhookCallError) {
      const failure = `failed calling webhook ${JSON.stringify(hook.name)}: ${response.message}`;
      if (hook.failurePolicy !== "Ignore") throw internalError(`Internal error occurred: ${failure}`);
      this.#deps.log.warn("a webhook failed and is ignored", { webhook: hook.name, error: response.message });
      request.annotate(`failed-open.${type}.webhook.admission.k8s.io/${annotationSuffix}`, hook.name);
      return undefined;
    }
    for (const [key, value] of response.auditAnnotations) request.annotate(`${hook.name}/${key}`, value);
    for (const warning of response.warnings) request.warn(warning);
    if (response.denial) throw response.denial;
    return response;
  }
}
