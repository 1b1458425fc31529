import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { Call } from "./call.ts";

/** Answers a POST whose body is acted on and not stored: a review, a token request, an eviction, a binding. */
export interface CreateHandler<T extends KubeObject = KubeObject> {
  create(call: Call, sent: T): Promise<KubeObject | Status>;
}
