// Which policies, bindings and parameters a write is checked against.
import type { Authorizer } from "../../authz/authorizer.ts";
import type { Count, Family, Metrics } from "../../base/metrics.ts";
import type { Bindings } from "../../cel/index.ts";
import type { KubeObject } from "../../model/objects.ts";
import { hasReason } from "../../model/status.ts";
import type { ParamKind, Policy, PolicyBinding } from "../../model/types/admission-policy.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { Cluster } from "../../store/cluster.ts";
import { writeBindings } from "../expressions.ts";
import { type MatchSources, matchResources } from "../matching.ts";
import type { AdmissionRequest, RequestForm } from "../plugin.ts";
import { reviewedNamespace, reviewedWrite } from "../review-request.ts";
import { evaluatePolicy } from "./evaluation.ts";
import { Outcome } from "./outcome.ts";
import { Misconfigured, type ParameterKind, Parameters } from "./parameters.ts";
import type { BoundPolicy } from "./policy-index.ts";

export interface PolicySources extends MatchSources {
  readonly objects: Cluster;
  readonly authorizer: Authorizer;
  readonly metrics: Metrics;
  kindOf(apiVersion: string, kind: string): ParameterKind | undefined;
}

/** One write on its way through the policies. */
interface Pass {
  readonly request: AdmissionRequest;
  readonly outcome: Outcome;
  /** By group and version. */
  readonly bindings: Map<string, Bindings>;
  namespaceObject(): KubeObject | undefined;
}

export class Dispatcher {
  readonly #sources: PolicySources;
  readonly #parameters: Parameters;
  readonly #checks: Family<Count>;

  constructor(sources: PolicySources) {
    this.#sources = sources;
    this.#parameters = new Parameters(sources.objects);
    this.#checks = sources.metrics.counter({
      name: "apiserver_validating_admission_policy_check_total",
      help: "Checks of admission policies that did not pass, by what was done about them.",
      labels: ["policy", "policy_binding", "error_type", "enforcement_action"],
    });
  }

  /** A refusal does not end the pass, so that the other policies' warnings and annotations are not lost. */
  async validate(policies: readonly BoundPolicy[], request: AdmissionRequest): Promise<void> {
    const outcome = new Outcome(request, this.#checks);
    let namespace: KubeObject | undefined;
    const namespaceObject = (): KubeObject | undefined =>
      (namespace ??= this.#sources.objects.get(NAMESPACES, "", request.namespace));
    const pass: Pass = { request, outcome, bindings: new Map(), namespaceObject };
    for (const { policy, bindings } of policies) {
      try {
        const { matchConstraints } = policy.spec;
        const form = matchConstraints && matchResources(this.#sources, matchConstraints, request);
        if (form) await this.#applyPolicy(pass, form, policy, bindings);
      } catch (thrown) {
        outcome.addError(policy, undefined, `failed to configure policy: ${problemOf(thrown)}`);
      }
    }
    outcome.conclude();
  }

  async #applyPolicy(pass: Pass, form: RequestForm, policy: Policy, bindings: readonly PolicyBinding[]): Promise<void> {
    const kind = policy.spec.paramKind && this.#parameterKind(policy.spec.paramKind);
    for (const binding of bindings) {
      try {
        for (const params of this.#parametersOf(binding, kind, pass.request)) {
          const write = { ...this.#bindingsIn(form, pass), params };
          pass.outcome.add(policy, binding, await evaluatePolicy(policy.spec, write, pass.namespaceObject));
        }
      } catch (thrown) {
        pass.outcome.addError(policy, binding, `failed to configure binding: ${problemOf(thrown)}`);
      }
    }
  }

  #parameterKind({ apiVersion = "", kind = "" }: ParamKind): ParameterKind {
    const served = this.#sources.kindOf(apiVersion, kind);
    if (!served) throw new Misconfigured(`the paramKind ${kind} of ${apiVersion} is not served`);
    return served;
  }

  /** One for each time that the policy is to act, which is never if the binding leaves the write out. */
  #parametersOf(
    { spec }: PolicyBinding,
    kind: ParameterKind | undefined,
    request: AdmissionRequest,
  ): readonly (KubeObject | null)[] {
    if (spec.matchResources && !matchResources(this.#sources, spec.matchResources, request)) return [];
    return kind && spec.paramRef ? this.#parameters.find(kind, spec.paramRef, reviewedNamespace(request)) : [null];
  }

  #bindingsIn(form: RequestForm, { request, bindings }: Pass): Bindings {
    const key = `${form.address.group}/${form.address.version}`;
    const known = bindings.get(key) ?? writeBindings(request, reviewedWrite(request, form), this.#sources.authorizer);
    bindings.set(key, known);
    return known;
  }
}

/** A selector can need a namespace that is gone. Any other error is the server's own, and no policy may ignore it. */
function problemOf(thrown: unknown): string {
  if (thrown instanceof Misconfigured || hasReason(thrown, "NotFound")) return thrown.message;
  throw thrown;
}
