// The status of a CertificateSigningRequest, in which a decision and a certificate are final.
// Upstream: k8s.io/kubernetes/pkg/apis/certificates/validation.
import { X509Certificate } from "node:crypto";
import { equivalent } from "../../base/json.ts";
import { type Causes, duplicate, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import type { SigningRequest } from "../../model/types/certificates.ts";
import type { Condition } from "../../model/types/core.ts";
import { type PemBlock, pemBlocksOfField } from "../../pki/pem.ts";

const DECISIONS = ["Approved", "Denied"];
const FINAL_CONDITIONS = [...DECISIONS, "Failed"];

function conditionsOf({ status }: SigningRequest, type: string): Condition[] {
  return status?.conditions?.filter((condition) => condition.type === type) ?? [];
}

/** A signer's edits to a decision are dropped. One that it adds or removes is left for validation to refuse. */
export function keepDecisions(object: SigningRequest, old: SigningRequest): void {
  const conditions = object.status?.conditions ?? [];
  for (const type of DECISIONS) {
    const [kept] = conditionsOf(old, type);
    const index = conditions.findIndex((condition) => condition.type === type);
    if (kept && index >= 0) conditions[index] = { ...kept };
  }
}

export function fillConditionTimes({ status }: SigningRequest, old: SigningRequest, now: string): void {
  const earlier = new Map(old.status?.conditions?.map((condition) => [condition.type, condition]));
  for (const condition of status?.conditions ?? []) {
    const before = earlier.get(condition.type);
    condition.lastUpdateTime ||= now;
    condition.lastTransitionTime ||= (before?.status === condition.status && before?.lastTransitionTime) || now;
  }
}

export function* validateCsrStatus(object: SigningRequest, old: SigningRequest, subresource: string): Causes {
  yield* validateConditions(object.status?.conditions ?? []);
  for (const type of FINAL_CONDITIONS) {
    const [now, before] = [conditionsOf(object, type), conditionsOf(old, type)];
    if (now.length < before.length) yield forbiddenField("status.conditions", `${type} cannot be removed`);
    else if (subresource !== "approval" && DECISIONS.includes(type) && !equivalent(now, before))
      yield forbiddenField("status.conditions", `${type} can be set only through the approval subresource`);
  }
  yield* validateCertificate(object.status?.certificate ?? "", old.status?.certificate ?? "");
}

function* validateConditions(conditions: readonly Condition[]): Causes {
  const seen = new Set<string>();
  for (const [i, { type = "", status }] of conditions.entries()) {
    const field = `status.conditions[${i}]`;
    const allowed = FINAL_CONDITIONS.includes(type) ? ["True"] : ["False", "True", "Unknown"];
    if (!type) yield required(`${field}.type`);
    if (!status) yield required(`${field}.status`);
    else if (!allowed.includes(status)) yield notSupported(`${field}.status`, status, allowed);
    if (seen.has(type)) yield duplicate(`${field}.type`, type);
    seen.add(type);
    if (DECISIONS.includes(type) && DECISIONS.every((decision) => seen.has(decision)))
      yield invalidValue(`${field}.type`, type, "Approved and Denied exclude each other");
  }
}

function* validateCertificate(certificate: string, old: string): Causes {
  if (certificate === old) return;
  if (old) yield forbiddenField("status.certificate", "cannot change once it is set");
  const blocks = pemBlocksOfField(certificate);
  if (certificate && (blocks.length === 0 || !blocks.every(isCertificate)))
    yield invalidValue("status.certificate", undefined, "must be one or more PEM blocks of type CERTIFICATE");
}

/** Compares the bytes too, because Buffer skips invalid base64 that other PEM parsers would reject. */
function isCertificate({ label, body, text }: PemBlock): boolean {
  try {
    const der = Buffer.from(body, "base64");
    return label === "CERTIFICATE" && !body.includes(":") && new X509Certificate(text).raw.equals(der);
  } catch {
    return false;
  }
}
