// Turns what the policies found in one write into warnings, audit annotations and a refusal.
import type { Count, Family } from "../../base/metrics.ts";
import { StatusError } from "../../model/status.ts";
import { type Policy, type PolicyBinding, REFUSAL_CODES } from "../../model/types/admission-policy.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import type { Evaluation, Failure } from "./evaluation.ts";

const FAILURE_ANNOTATION = "validation.policy.admission.k8s.io/validation_failure";
const LONGEST_ANNOTATION = 10 * 1024;

export class Outcome {
  readonly #request: AdmissionRequest;
  readonly #checks: Family<Count>;
  readonly #annotations = new Map<string, Set<string>>();
  #refusal: StatusError | undefined;

  constructor(request: AdmissionRequest, checks: Family<Count>) {
    this.#request = request;
    this.#checks = checks;
  }

  add(policy: Policy, binding: PolicyBinding, { failures, annotations }: Evaluation): void {
    for (const failure of failures) this.#addFailure(policy, binding, failure);
    for (const { key, value } of annotations) {
      if (value instanceof Error) this.addError(policy, binding, `audit annotation '${key}' failed: ${value.message}`);
      else if (value) this.#addAnnotation(`${policy.metadata.name}/${key}`, value.slice(0, LONGEST_ANNOTATION));
    }
  }

  /** The policy could not be applied. The binding's actions have no say in that. */
  addError(policy: Policy, binding: PolicyBinding | undefined, message: string): void {
    this.#count(policy, binding, "invalid_error", ignoresErrors(policy) ? "Allow" : "Deny");
    if (!ignoresErrors(policy)) this.#deny(policy, binding, message);
  }

  /** Throws the first refusal, if there was one. */
  conclude(): void {
    for (const [key, values] of this.#annotations) this.#request.annotate(key, [...values].join(", "));
    if (this.#refusal) throw this.#refusal;
  }

  #addFailure(policy: Policy, binding: PolicyBinding, { message, reason, index, errorType }: Failure): void {
    const { validationActions } = binding.spec;
    const isIgnored = errorType !== "no_error" && ignoresErrors(policy);
    for (const action of isIgnored ? ["Allow"] : (validationActions ?? [])) {
      this.#count(policy, binding, errorType, action);
      if (action === "Deny") this.#deny(policy, binding, message, reason);
      if (action === "Warn") this.#request.warn(`Validation failed for ${described(policy, binding)}: ${message}`);
      if (action !== "Audit") continue;
      const names = { policy: policy.metadata.name, binding: binding.metadata.name };
      const entry = { message, ...names, expressionIndex: index, validationActions };
      this.#request.annotate(FAILURE_ANNOTATION, JSON.stringify([entry]));
    }
  }

  #addAnnotation(key: string, value: string): void {
    this.#annotations.set(key, (this.#annotations.get(key) ?? new Set<string>()).add(value));
  }

  #deny(policy: Policy, binding: PolicyBinding | undefined, why: string, reason = "Invalid"): void {
    const text = `${described(policy, binding)} denied request: ${why}`;
    const { message, details } = refusal(this.#request, text, [{ message: text }]);
    this.#refusal ??= new StatusError(REFUSAL_CODES.get(reason) ?? 422, reason, message, details);
  }

  #count(policy: Policy, binding: PolicyBinding | undefined, errorType: string, action: string): void {
    this.#checks.with(policy.metadata.name ?? "", binding?.metadata.name ?? "", errorType, action.toLowerCase()).add();
  }
}

function ignoresErrors({ spec }: Policy): boolean {
  return spec.failurePolicy === "Ignore";
}

function described(policy: Policy, binding: PolicyBinding | undefined): string {
  const name = `ValidatingAdmissionPolicy '${policy.metadata.name}'`;
  return binding ? `${name} with binding '${binding.metadata.name}'` : name;
}
