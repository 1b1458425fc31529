import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { RequestContext } from "./request-context.ts";

/** Answers a POST whose body is acted on and not stored: a review, a token request, an eviction, a binding. */
export interface CreateHandler<T extends KubeObject = KubeObject> {
  create(ctx: RequestContext, sent: T): Promise<KubeObject | Status>;
}
