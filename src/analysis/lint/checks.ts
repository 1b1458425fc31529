// The checks. Their ids are a promise, since people name them in `--ignore`.

/** An error is certain. A warning rests on something that the sources may not show. */
export type Severity = "error" | "warning";

export const CHECKS = {
  "refused-object": "The server would refuse the object",
  "dropped-field": "A field that the kind does not have is dropped",
  duplicate: "An object or a key is written twice, and only the last counts",
  "subresource-wildcard": "A star never stands for a subresource",
  pattern: "A pattern is compared as plain text",
  "unknown-verb": "Kubernetes never asks for the verb",
  "unknown-resource": "The resource is not written as its lower-case plural, or is misspelt",
  "wrong-api-group": "The resource is not in the rule's API groups",
  "nameless-verb": "resourceNames limits a verb whose requests have no name",
  "cluster-scope": "Something cluster-scoped is granted only within a namespace",
  "aggregated-rules":
    "The rules written in an aggregating ClusterRole are granted, but only until they are overwritten",
  "missing-role": "The binding names a role that is not there",
  "account-namespace": "The service account is in another namespace",
  "subject-name": "Nobody logs in under the subject's kind and name",
} as const;

export type CheckId = keyof typeof CHECKS;

/** What a check reports, before it is tied to an object and a line. */
export interface Flaw {
  readonly id: CheckId;
  readonly severity: Severity;
  readonly message: string;
  /** What to write instead. */
  readonly fix: string;
}

export function error(id: CheckId, message: string, fix: string): Flaw {
  return { id, severity: "error", message, fix };
}

export function warning(id: CheckId, message: string, fix: string): Flaw {
  return { id, severity: "warning", message, fix };
}
