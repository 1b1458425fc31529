// The patch verb, with a JSON, merge or strategic merge patch.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/patch.go.
import { invalidValue } from "../model/causes.ts";
import type { KubeObject } from "../model/objects.ts";
import { badRequest, hasReason, StatusError } from "../model/status.ts";
import { applyEdit, type Edit, movesValues, type PatchType } from "../wire/patch/patch.ts";
import { type Body, bodySchemaOf, checkName, decodeObject } from "./decode.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { type Updated, updateObject } from "./update.ts";

export type EditBody = Edit & Omit<Body, "value">;

const WITHHELD = "the details are withheld, because the patch copies or moves stored values";

export function patchTypesOf({ kind }: RequestContext): PatchType[] {
  return kind.strategy.isCustom ? ["json", "merge", "apply"] : ["json", "merge", "strategic", "apply"];
}

export async function patchObject(registry: Registry, ctx: RequestContext, patch: EditBody): Promise<Updated> {
  try {
    return await updateObject(registry, ctx, (old) => old && applyPatch(ctx, old, patch));
  } catch (thrown) {
    throw movesValues(patch) && hasReason(thrown, "Invalid") ? withoutValues(thrown) : thrown;
  }
}

/** `current` is of the kind that the URL takes, such as a Scale, and is not changed. The result is decoded. */
function applyPatch(ctx: RequestContext, current: KubeObject, patch: EditBody): KubeObject {
  const body = { ...patch, value: applyEdit(current, patch, bodySchemaOf(ctx)) };
  return movesValues(patch) ? decodeWithoutDetails(ctx, body) : decodePatched(ctx, body);
}

function decodePatched(ctx: RequestContext, body: Body): KubeObject {
  return decodeObject(ctx, body, ({ message }) => {
    const cause = invalidValue("patch", undefined, message);
    return new StatusError(422, "Invalid", `the patched object is invalid: ${message}`, { causes: [cause] });
  });
}

/** Admission has not run yet and may refuse the caller, so no error or warning may quote the stored object's values. */
function decodeWithoutDetails(ctx: RequestContext, body: Body): KubeObject {
  const warn = (): void => ctx.caller.warn(`unknown or duplicate field: ${WITHHELD}`);
  try {
    const object = decodePatched(ctx, { ...body, warn });
    checkName(object, ctx.name);
    return object;
  } catch (thrown) {
    if (hasReason(thrown, "Invalid")) throw withoutValues(thrown);
    if (!hasReason(thrown, "BadRequest")) throw thrown;
    throw badRequest("the patched object must keep the kind, version, namespace and name of the URL");
  }
}

function withoutValues(error: StatusError): StatusError {
  if (!error.details?.causes) return error;
  const causes = error.details.causes.map(({ reason, field }) => ({
    reason,
    field: field?.replace(/\[(?!\d+\]).*/s, ""),
    message: WITHHELD,
  }));
  const fields = [...new Set(causes.map(({ field }) => field))].join(", ");
  return new StatusError(422, "Invalid", `invalid ${fields}: ${WITHHELD}`, { ...error.details, causes });
}
