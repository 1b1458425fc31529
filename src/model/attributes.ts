// A request as authorizers see it. An absent part is "".
// Upstream: k8s.io/apiserver/pkg/authorization/authorizer/interfaces.go.
import type { RequestWebhookCache } from "../base/request-webhook-cache.ts";
import type { Requirement } from "./selectors.ts";
import type { UserInfo } from "./users.ts";

export interface ResourceAttributes {
  readonly verb: string;
  readonly group: string;
  readonly version: string;
  /** The plural, without its group. */
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  /** Only `In` and `NotIn`, each with one value. */
  readonly fieldSelector?: readonly Requirement[];
  readonly labelSelector?: readonly Requirement[];
  readonly path?: undefined;
}

interface NonResourceAttributes {
  readonly verb: string;
  readonly path: string;
}

/** What is asked for. `path === undefined` tells the two apart. */
export type Attributes = ResourceAttributes | NonResourceAttributes;

export interface AccessRequest {
  readonly user: UserInfo;
  readonly action: Attributes;
  /** Present when a request's own access is checked, which may be repeated. A review's question has none. */
  readonly webhookCache?: RequestWebhookCache;
}

export function resourceAttributesFor(
  verb: string,
  resource: string,
  rest: Partial<Omit<ResourceAttributes, "verb" | "resource">> = {},
): ResourceAttributes {
  return { verb, resource, group: "", version: "", subresource: "", namespace: "", name: "", ...rest };
}
