// Turns the policies' results for one request into warnings, audit annotations, metrics and a denial.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating/dispatcher.go.
import type { Counter, MetricFamily } from "../../../base/metrics.ts";
import { StatusError } from "../../../model/status.ts";
import {
  ignoresErrors,
  type Policy,
  type PolicyBinding,
  REFUSAL_CODES,
} from "../../../model/types/admission-policy.ts";
import { type AdmissionRequest, newForbidden } from "../../plugin.ts";
import type { PolicyResult, ValidationFailure } from "./evaluation.ts";

const FAILURE_ANNOTATION = "validation.policy.admission.k8s.io/validation_failure";
const MAX_ANNOTATION_LENGTH = 10 * 1024;

export class PolicyOutcome {
  readonly #request: AdmissionRequest;
  readonly #checks: MetricFamily<Counter>;
  readonly #annotations = new Map<string, Set<string>>();
  #denial: StatusError | undefined;

  constructor(request: AdmissionRequest, checks: MetricFamily<Counter>) {
    this.#request = request;
    this.#checks = checks;
  }

  add(policy: Policy, binding: PolicyBinding, { failures, annotations }: PolicyResult): void {
    for (const failure of failures) this.#addFailure(policy, binding, failure);
    for (const { key, value } of annotations) {
      if (value instanceof Error) this.addError(policy, binding, `audit annotation '${key}' failed: ${value.message}`);
      else if (value) this.#addAnnotation(`${policy.metadata.name}/${key}`, value.slice(0, MAX_ANNOTATION_LENGTH));
    }
  }

  /** Records that the policy could not be applied. The failure policy alone decides, not `validationActions`. */
  addError(policy: Policy, binding: PolicyBinding | undefined, message: string): void {
    this.#count(policy, binding, "invalid_error", ignoresErrors(policy) ? "Allow" : "Deny");
    if (!ignoresErrors(policy)) this.#deny(policy, binding, message);
  }

  /** Writes the audit annotations, then throws the first denial, if there was one. */
  finish(): void {
    for (const [key, values] of this.#annotations) this.#request.annotate(key, [...values].join(", "));
    if (this.#denial) throw this.#denial;
  }

  #addFailure(policy: Policy, binding: PolicyBinding, { message, reason, index, errorType }: ValidationFailure): void {
    const { validationActions } = binding.spec;
    const isIgnored = errorType !== "no_error" && ignoresErrors(policy);
    for (const action of isIgnored ? ["Allow"] : (validationActions ?? [])) {
      this.#count(policy, binding, errorType, action);
      if (action === "Deny") this.#deny(policy, binding, message, reason);
      if (action === "Warn") this.#request.warn(`Validation failed for ${describePolicy(policy, binding)}: ${message}`);
      if (action !== "Audit") continue;
      const names = { policy: policy.metadata.name, binding: binding.metadata.name };
      const entry = { message, ...names, expressionIndex: index, validationActions };
      this.#request.annotate(FAILURE_ANNOTATION, JSON.stringify([entry]));
    }
  }

  #addAnnotation(key: string, value: string): void {
    this.#annotations.set(key, (this.#annotations.get(key) ?? new Set<string>()).add(value));
  }

  #deny(policy: Policy, binding: PolicyBinding | undefined, detail: string, reason = "Invalid"): void {
    const text = `${describePolicy(policy, binding)} denied request: ${detail}`;
    const { message, details } = newForbidden(this.#request, text, [{ message: text }]);
    this.#denial ??= new StatusError(REFUSAL_CODES.get(reason) ?? 422, reason, message, details);
  }

  #count(policy: Policy, binding: PolicyBinding | undefined, errorType: string, action: string): void {
    this.#checks.with(policy.metadata.name ?? "", binding?.metadata.name ?? "", errorType, action.toLowerCase()).add();
  }
}

function describePolicy(policy: Policy, binding: PolicyBinding | undefined): string {
  const name = `ValidatingAdmissionPolicy '${policy.metadata.name}'`;
  return binding ? `${name} with binding '${binding.metadata.name}'` : name;
}
