// The patch verb, with a JSON, merge or strategic merge patch.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/patch.go.
import { invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, hasReason, StatusError } from "../../model/status.ts";
import { applyEdit, type Edit, type PatchType } from "../../wire/patch/patch.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { type Body, bodySchemaOf, checkName, decodeObject } from "../write/decode.ts";
import type { LazyJson, LazyObject } from "../write/lazy.ts";
import { withDefaults } from "../write/steps.ts";
import { type Revised, startUpdate, type Updated, updateObject } from "./update.ts";

export interface EditBody extends Pick<Body, "duplicateFields" | "fieldValidation"> {
  readonly type: Edit["type"];
  readonly patch: LazyJson;
  /** See `movesValues` in `wire/patch/patch.ts`. */
  readonly movesValues: boolean;
}

const WITHHELD = "the details are withheld, because the patch copies or moves stored values";

export function patchTypesOf({ kind }: RequestContext): PatchType[] {
  return kind.strategy.isCustom ? ["json", "merge", "apply"] : ["json", "merge", "strategic", "apply"];
}

export async function patchObject(registry: Registry, ctx: RequestContext, body: EditBody): Promise<Updated> {
  try {
    return await updateObject(registry, ctx, EDIT, body, body.patch.weight);
  } catch (thrown) {
    throw body.movesValues && hasReason(thrown, "Invalid") ? withoutValues(thrown) : thrown;
  }
}

/** `old` is of the kind that the URL takes, such as a Scale. */
export const EDIT: Stage<EditBody & { old: LazyObject | undefined }, Revised> = {
  name: "apply a patch",
  run(ctx, { old, type, patch, movesValues, duplicateFields, fieldValidation }, clock) {
    if (!old) return { sent: undefined };
    const value = applyEdit(old.value, { type, value: patch.value } as Edit, bodySchemaOf(ctx));
    const body = { value, duplicateFields, fieldValidation };
    const sent = movesValues ? decodeWithoutDetails(ctx, body) : decodePatched(ctx, body);
    return startUpdate(clock, ctx, withDefaults(ctx, sent, old.weight + patch.weight), old);
  },
};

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
