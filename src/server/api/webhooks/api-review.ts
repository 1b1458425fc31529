import type { JsonObject } from "../../../base/json.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import type { Catalog, ServedKind } from "../../../registry/catalog.ts";
import type { CreateHandler } from "../../../registry/create-handler.ts";
import type { Caller } from "../../../registry/request-context.ts";
import { coerceToSchema } from "../../../wire/coerce.ts";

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
