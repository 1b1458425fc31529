// The exchange that all of kube-apiserver's authentication and authorization webhook clients have.

import type { Awaitable } from "../../../base/async.ts";
import type { JsonObject } from "../../../base/json.ts";
import { isJsonObject } from "../../../base/json.ts";
import { badRequest } from "../../../model/status.ts";
import type { Caller } from "../../../registry/request-context.ts";
import { checkDepth } from "../../../wire/patch/bounds.ts";
import { jsonResponse } from "../../transport/http.ts";
import { receiveValue } from "../body/receive.ts";
import type { PostHandler } from "../paths.ts";

const VERSIONS = ["v1", "v1beta1"];

/** `decide` gives the status for a spec, of which nothing is checked. The answer has the version of the question. */
export function reviewWebhook(
  group: string,
  kind: string,
  decide: (spec: JsonObject, version: string, caller: Caller) => Awaitable<object>,
): PostHandler {
  return async (request, caller) => {
    const { value, isCut } = await receiveValue(request, caller);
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
