// The wire format of kube-apiserver's authentication and authorization webhooks, and its bridge to the API's reviews.

import type { Awaitable } from "../../../base/async.ts";
import { isJsonObject, type JsonObject } from "../../../base/json.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { badRequest } from "../../../model/status.ts";
import type { Caller } from "../../../registry/caller.ts";
import type { Catalog, ServedKind } from "../../../registry/catalog.ts";
import type { CreateHandler } from "../../../registry/request-context.ts";
import { coerceToSchema } from "../../../wire/coerce.ts";
import { checkDepth } from "../../../wire/patch/bounds.ts";
import { jsonResponse } from "../../transport/http.ts";
import { decodeBytes, receiveBytes } from "../body/receive.ts";
import type { PostHandler } from "../paths.ts";

const VERSIONS = ["v1", "v1beta1"];

/** `decide` gives the status for a spec, of which nothing is checked. The answer has the version of the question. */
export function reviewWebhook(
  group: string,
  kind: string,
  decide: (spec: JsonObject, version: string, caller: Caller) => Awaitable<object>,
): PostHandler {
  return async (request, caller) => {
    const { value, isCut } = await decodeBytes(await receiveBytes(request, caller), request, caller);
    if (isCut) checkDepth(value);
    const review = isJsonObject(value) ? value : {};
    request.onDecoded?.(review);
    const version = VERSIONS.find((each) => review.apiVersion === `${group}/${each}`);
    if (!version || review.kind !== kind || !isJsonObject(review.spec))
      throw badRequest(`the body must be a ${kind} of ${group}/v1 or v1beta1, with a spec`);
    return jsonResponse(200, {
      apiVersion: review.apiVersion,
      kind,
      status: await decide(review.spec, version, caller),
    });
  };
}

/** One of the API's own reviews, for a caller who was authorized for a webhook's path instead. */
export class ApiReview<Review extends KubeObject> {
  readonly #blank: { readonly apiVersion: string; readonly kind: string };
  readonly #kind: ServedKind;
  readonly #handler: CreateHandler;

  constructor(catalog: Catalog, handlers: ReadonlyMap<string, CreateHandler>, resource: ResourceId) {
    const handler = handlers.get(resource);
    if (!handler) throw new Error(`nothing answers ${resource}`);
    this.#handler = handler;
    this.#kind = catalog.preferred(resource);
    const { group, version, kind } = this.#kind.type;
    this.#blank = { apiVersion: `${group}/${version}`, kind };
  }

  /** Throws a 400 for a value of the wrong type. */
  read(spec: JsonObject): Review {
    return coerceToSchema({ ...this.#blank, metadata: {}, spec }, this.#kind.schema).value as Review;
  }

  async answer(caller: Caller, review: Review): Promise<Review> {
    const ctx = { caller, kind: this.#kind, subresource: "", namespace: "", name: "", dryRun: false };
    return (await this.#handler.create(ctx, review)) as Review;
  }
}
