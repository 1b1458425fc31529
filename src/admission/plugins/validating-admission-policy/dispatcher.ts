// Evaluates a request against each matching policy, binding and parameter object.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating/dispatcher.go.
import type { Authorizer } from "../../../authz/authorizer.ts";
import type { Counter, MetricFamily, Metrics } from "../../../base/metrics.ts";
import type { Bindings } from "../../../cel/index.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { hasReason } from "../../../model/status.ts";
import type { ParamKind, Policy, PolicyBinding } from "../../../model/types/admission-policy.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import type { Cluster } from "../../../store/cluster.ts";
import { REDACTED, tokenMatcher, tokensInSecret } from "../../../tokens/quoted-tokens.ts";
import type { AdmissionRequest, RequestVersion } from "../../plugin.ts";
import { buildBindings } from "../../shared/cel-variables.ts";
import { type MatchDeps, matchResources } from "../../shared/matching.ts";
import { buildReviewRequest, reviewNamespaceOf } from "../../shared/review-request.ts";
import { evaluatePolicy, type PolicyResult } from "./evaluation.ts";
import { PolicyOutcome } from "./outcome.ts";
import { ParamResolver, type ParamStore, PolicyConfigError, type ServedParamKind } from "./params.ts";
import type { BoundPolicy } from "./policy-index.ts";

export interface PolicyDeps extends MatchDeps {
  readonly objects: Cluster & ParamStore;
  readonly authorizer: Authorizer;
  readonly metrics: Metrics;
  kindOf(apiVersion: string, kind: string): ServedParamKind | undefined;
}

/** The state of one request while the policies are evaluated. */
interface DispatchState {
  readonly request: AdmissionRequest;
  readonly outcome: PolicyOutcome;
  /** The CEL bindings, cached by group and version. */
  readonly bindings: Map<string, Bindings>;
  namespaceObject(): KubeObject | undefined;
}

export class PolicyDispatcher {
  readonly #deps: PolicyDeps;
  readonly #params: ParamResolver;
  readonly #checks: MetricFamily<Counter>;

  constructor(deps: PolicyDeps) {
    this.#deps = deps;
    this.#params = new ParamResolver(deps.objects);
    this.#checks = deps.metrics.counter({
      name: "apiserver_validating_admission_policy_check_total",
      help: "Checks of admission policies that did not pass, by what was done about them.",
      labels: ["policy", "policy_binding", "error_type", "enforcement_action"],
    });
  }

  /** A denial does not stop the loop, so that the other policies' warnings and annotations are not lost. */
  async validate(policies: readonly BoundPolicy[], request: AdmissionRequest): Promise<void> {
    const outcome = new PolicyOutcome(request, this.#checks);
    let namespace: KubeObject | undefined;
    const namespaceObject = (): KubeObject | undefined =>
      (namespace ??= this.#deps.objects.get(NAMESPACES, "", request.namespace));
    const state: DispatchState = { request, outcome, bindings: new Map(), namespaceObject };
    for (const { policy, bindings } of policies) {
      try {
        const { matchConstraints } = policy.spec;
        const version = matchConstraints && matchResources(this.#deps, matchConstraints, request);
        if (!version) continue;
        await request.load?.();
        await this.#applyPolicy(state, version, policy, bindings);
      } catch (thrown) {
        outcome.addError(policy, undefined, `failed to configure policy: ${configErrorMessage(thrown)}`);
      }
    }
    outcome.finish();
  }

  async #applyPolicy(
    state: DispatchState,
    version: RequestVersion,
    policy: Policy,
    bindings: readonly PolicyBinding[],
  ): Promise<void> {
    const kind = policy.spec.paramKind && this.#resolveParamKind(policy.spec.paramKind);
    for (const binding of bindings) {
      try {
        for await (const params of this.#collectParams(binding, kind, state.request)) {
          const celBindings = { ...(await this.#celBindingsFor(version, state)), params };
          const result = await evaluatePolicy(policy.spec, celBindings, state.namespaceObject, state.request.pause);
          const isSecret = policy.spec.paramKind?.kind === "Secret";
          state.outcome.add(policy, binding, isSecret ? withoutTokensOf(params, result) : result);
        }
      } catch (thrown) {
        state.outcome.addError(policy, binding, `failed to configure binding: ${configErrorMessage(thrown)}`);
      }
    }
  }

  #resolveParamKind({ apiVersion = "", kind = "" }: ParamKind): ServedParamKind {
    const served = this.#deps.kindOf(apiVersion, kind);
    if (!served) throw new PolicyConfigError(`the paramKind ${kind} of ${apiVersion} is not served`);
    return served;
  }

  /** Returns one parameter for each evaluation of the policy: none if the binding does not match the request. */
  #collectParams(
    { spec }: PolicyBinding,
    kind: ServedParamKind | undefined,
    request: AdmissionRequest,
  ): Iterable<KubeObject | null> | AsyncIterable<KubeObject> {
    if (spec.matchResources && !matchResources(this.#deps, spec.matchResources, request)) return [];
    if (!kind || !spec.paramRef) return [null];
    return this.#params.find(kind, spec.paramRef, reviewNamespaceOf(request), request.pause);
  }

  async #celBindingsFor(version: RequestVersion, { request, bindings }: DispatchState): Promise<Bindings> {
    const key = `${version.address.group}/${version.address.version}`;
    const cached =
      bindings.get(key) ?? buildBindings(request, await buildReviewRequest(request, version), this.#deps.authorizer);
    bindings.set(key, cached);
    return cached;
  }
}

/** A Secret that is a parameter is no part of the request, so neither the caller nor the audit log may get its token. */
function withoutTokensOf(secret: KubeObject | null, result: PolicyResult): PolicyResult {
  if (result.failures.length === 0 && result.annotations.length === 0) return result;
  const quotesToken = tokenMatcher(tokensInSecret(secret));
  const redact = (text: string): string => (quotesToken(text) ? REDACTED : text);
  return {
    failures: result.failures.map((failure) => ({ ...failure, message: redact(failure.message) })),
    annotations: result.annotations.map(({ key, value }) => ({
      key,
      value: value instanceof Error ? new Error(redact(value.message)) : value && redact(value),
    })),
  };
}

/**
 * Returns the message of a misconfiguration or of a namespace that a selector needs and that is gone. Any other error
 * is the server's own and is rethrown, so that no failure policy can ignore it.
 */
function configErrorMessage(thrown: unknown): string {
  if (thrown instanceof PolicyConfigError || hasReason(thrown, "NotFound")) return thrown.message;
  throw thrown;
}
