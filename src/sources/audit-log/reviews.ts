// The access reviews in an audit log. A kubelet, an aggregated API server or a guarded service checks its caller with
// one, so the use of such a grant is logged under that server's name, and the caller's name is only in the body.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { type Attributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { LoggedReview } from "./activity-types.ts";
import { parseEventAttributes } from "./attributes.ts";
import { coverageGaps, type LogCoverage } from "./coverage.ts";
import type { AuditEvent } from "./events.ts";

/** The URL of every review has this. Each line of a log is searched for it, which is quicker from a rare letter. */
export const REVIEW_WORD = "jectaccessreviews";

/** A self review is not among them: asking what one may do is no use of it. */
const REVIEWS = ["subjectaccessreviews", "localsubjectaccessreviews"];

const HIDDEN_REVIEWS =
  "the log has access reviews without their bodies, which hides the grants that a kubelet or another server checked " +
  "(such as nodes/metrics); log subjectaccessreviews at level RequestResponse";

/** A sentence for each way in which a use may be missing from what was read. */
export function describeGaps(coverage: LogCoverage, hidesReviews: boolean): string[] {
  return [...coverageGaps(coverage), ...(hidesReviews ? [HIDDEN_REVIEWS] : [])];
}

/** Undefined unless the event is a review that was answered, and "hidden" if the log lacks its body. */
export function parseReview(event: AuditEvent): LoggedReview | "hidden" | undefined {
  if (!isAnsweredReview(event)) return undefined;
  const response = asObject(event.responseObject);
  const spec = response.spec ?? asObject(event.requestObject).spec;
  if (!isJsonObject(spec)) return "hidden";
  const action = parseAction(spec);
  // v1beta1 calls the list `group`.
  const groups = [spec.groups ?? spec.group ?? []].flat().map(asText);
  // The status in the request is the asker's own, and means nothing.
  const allowed = isJsonObject(response.status) ? response.status.allowed === true : undefined;
  return action && { user: { username: asText(spec.user), groups }, action, allowed };
}

function isAnsweredReview(event: AuditEvent): boolean {
  const { verb, stage, requestURI, responseStatus } = event;
  if (verb !== "create" || stage === "RequestReceived" || !requestURI.includes(REVIEW_WORD)) return false;
  const [asked] = parseEventAttributes(event);
  if (!asked || asked.path !== undefined || (responseStatus?.code ?? 0) >= 300) return false;
  return asked.group === "authorization.k8s.io" && REVIEWS.includes(asked.resource);
}

function parseAction({ resourceAttributes, nonResourceAttributes }: JsonObject): Attributes | undefined {
  if (!isJsonObject(resourceAttributes)) {
    const { verb, path } = asObject(nonResourceAttributes);
    return asText(path) ? { verb: asText(verb), path: asText(path) } : undefined;
  }
  const { verb, resource, group, subresource, namespace, name } = resourceAttributes;
  return resourceAttributesFor(asText(verb), asText(resource), {
    group: asText(group),
    subresource: asText(subresource),
    namespace: asText(namespace),
    name: asText(name),
  });
}

function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}
