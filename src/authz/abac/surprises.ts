// Where Kubernetes reads a line in a way that its author is unlikely to have meant.
import { CURRENT_VERSION, type WrittenPolicy } from "./policy-line.ts";

const SINGLE_WORDS = ["apiGroup", "namespace", "resource"] as const;
const TEXTS = ["user", "group", ...SINGLE_WORDS, "nonResourcePath"] as const;

export function* surprisesIn(policy: WrittenPolicy): Iterable<string> {
  for (const field of policy.ignored) {
    const advice = policy.old ? ` in a line without the apiVersion ${CURRENT_VERSION}` : "";
    yield `the field ${JSON.stringify(field)} is ignored${advice}, so it restricts nothing`;
  }
  yield* subjectSurprises(policy);
  yield* valueSurprises(policy);
  if (!policy.resource && !policy.nonResourcePath && !policy.old)
    yield 'it has neither a resource nor a nonResourcePath, so it allows nothing: write "*" for all';
}

function* subjectSurprises({ user, group, old }: WrittenPolicy): Iterable<string> {
  if (!user && !group)
    yield `it names no user and no group, so it applies to ${old ? "every authenticated user" : "nobody"}`;
  if (user && group && (user === "*") !== (group === "*"))
    yield `the "*" makes it apply to every authenticated user, and its ${user === "*" ? "group" : "user"} is ignored`;
}

function* valueSurprises(policy: WrittenPolicy): Iterable<string> {
  for (const field of TEXTS) {
    const value = policy[field];
    if (value !== value.trim()) yield `the spaces around its ${field} are part of the value`;
    if (field !== "nonResourcePath" && value !== "*" && value.includes("*"))
      yield `a "*" is a wildcard only when it is the whole ${field}`;
  }
  for (const field of SINGLE_WORDS) {
    if (/[,;]/.test(policy[field])) yield `its ${field} is one value and not a list: write a line for each`;
  }
  if (policy.resource.includes("/")) yield "ABAC does not see subresources, so its resource matches no request";
}
