// Server-side apply: a manager says which fields it wants, and gives up those that it no longer names.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/structuredmerge.go.
import { timestamp } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { equalJson } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import { badRequest, conflict } from "../../model/status.ts";
import { namedFields } from "../../wire/fields/compare.ts";
import { difference, type FieldSet, intersection, union } from "../../wire/fields/field-set.ts";
import { type Manager, managerId, readManagers, withoutFields, writeManagers } from "../../wire/fields/managers.ts";
import { checkItemKeys, mergeApplied } from "../../wire/fields/merge.ts";
import { checkGrowth } from "../../wire/patch/bounds.ts";
import type { Registry, RequestContext, Stage } from "../request-context.ts";
import { type Body, checkName, decodeObject } from "../write/decode.ts";
import type { LazyJson, LazyObject } from "../write/lazy.ts";
import {
  blankObject,
  buildManager,
  changesInVersion,
  diffFields,
  effectiveObject,
  layoutFor,
  ownablePart,
} from "../write/managed-fields.ts";
import { METADATA, managersByVersion, pruneGivenUp } from "../write/manager-versions.ts";
import { runStage } from "../write/stage.ts";
import { withDefaults } from "../write/steps.ts";
import { refuseConflicts } from "./apply-conflicts.ts";
import { clientSideFields, KUBECTL, refreshLastApplied } from "./apply-last-applied.ts";
import { type Revised, startUpdate, type Updated, updateObject } from "./update.ts";

export interface ApplyBody extends Pick<Body, "duplicateFields" | "fieldValidation"> {
  /** An object of the resource's own kind, whatever the subresource. */
  readonly patch: LazyJson;
  readonly manager: string;
  readonly force: boolean;
}

interface Application extends Pick<ApplyBody, "manager" | "force"> {
  readonly ctx: RequestContext;
  /** As it was sent: a default or a zero value that decoding adds is not the manager's wish. */
  readonly config: KubeObject;
  readonly now: string;
}

export async function applyObject(registry: Registry, ctx: RequestContext, body: ApplyBody): Promise<Updated> {
  const { patch, manager, force } = body;
  await runStage(registry, ctx, CHECK_APPLY, body, patch.weight);
  const input = { patch, manager, force };
  return updateObject(registry, { ...ctx, fieldManager: undefined }, MERGE_APPLY, input, patch.weight);
}

export const CHECK_APPLY: Stage<ApplyBody, object> = {
  name: "check an apply",
  run(ctx, { patch, duplicateFields, fieldValidation }) {
    validateConfig(ctx, { value: patch.value as JsonObject, duplicateFields, fieldValidation });
    return {};
  },
};

export const MERGE_APPLY: Stage<
  Pick<ApplyBody, "patch" | "manager" | "force"> & { old: LazyObject | undefined },
  Revised
> = {
  name: "merge an apply",
  run(ctx, { patch, manager, force, old }, clock) {
    const value = patch.value as JsonObject;
    const config: KubeObject = { ...value, metadata: value.metadata ?? {} };
    if (!old && config.metadata.uid)
      throw conflict(ctx.kind.type.id, ctx.name, "the apply names a uid, but the object does not exist");
    const sent = mergeConfig({ ctx, config, manager, force, now: timestamp(clock.now()) }, old?.value);
    return startUpdate(clock, ctx, withDefaults(ctx, sent, patch.weight + (old?.weight ?? 0)), old);
  },
};

function validateConfig(ctx: RequestContext, body: Body & { value: JsonObject }): void {
  const { value } = body;
  if (!value.kind || !value.apiVersion) throw badRequest("an apply must give its apiVersion and kind");
  const object = decodeObject({ ...ctx, subresource: "" }, { ...body, refusesUnknownFields: true });
  if (object.metadata.name) checkName(object, ctx.name);
  if (object.metadata.managedFields) throw badRequest("an apply must not have metadata.managedFields");
  checkItemKeys(value, layoutFor(ctx));
}

function mergeConfig(application: Application, old: KubeObject | undefined): KubeObject {
  const { ctx, config, manager, now } = application;
  const live = old ?? blankObject(ctx);
  const layout = layoutFor(ctx);
  const author = buildManager(ctx, manager, "Apply");
  const managers = old ? (readManagers(old.metadata.managedFields) ?? [firstOwner(application, old)]) : [];
  const earlier = managers.find((each) => managerId(each) === managerId(author));
  const others = managers.filter((each) => each !== earlier);

  const whole = mergeApplied(live, config, layout) as KubeObject;
  const fields = wantedFields(application, whole, old);
  const result = pruneGivenUp(ctx.kind, whole, earlier, [{ ...author, fields }, ...others]);
  const remaining = takeOverFields(application, others, live, effectiveObject(ctx, result, old));
  const time = equalJson(result, live) ? earlier?.time : now;
  const object = finishObject(application, result, [...remaining, { ...author, time, fields }]);
  checkGrowth(object, live);
  return object;
}

/** The fields of an object that has no entries are somebody's all the same. */
function firstOwner({ ctx, now }: Application, old: KubeObject): Manager {
  const fields = diffFields(ctx, blankObject(ctx), old);
  return { ...buildManager(ctx, "before-first-apply", "Update"), time: now, fields };
}

/** Those that the configuration names and that this write can change. */
function wantedFields({ ctx, config }: Application, whole: KubeObject, old?: KubeObject): FieldSet | undefined {
  const named = difference(namedFields(ownablePart(ctx, config), layoutFor(ctx)), METADATA);
  return difference(named, diffFields(ctx, effectiveObject(ctx, whole, old), whole));
}

/** The other managers, without what the apply changes or removes. Throws a 409 unless it may take those fields. */
function takeOverFields(
  { ctx, manager, force }: Application,
  others: readonly Manager[],
  live: KubeObject,
  result: KubeObject,
): Manager[] {
  const here = { changed: diffFields(ctx, live, result), removed: diffFields(ctx, result, live) };
  const groups = Array.from(managersByVersion(ctx.kind, others), ([version, managers]) => ({
    managers,
    ...changesInVersion(ctx, version, live, result, here),
  }));
  if (!force) {
    const handedOver = manager === KUBECTL ? clientSideFields(live, layoutFor(ctx)) : undefined;
    refuseConflicts(
      groups.flatMap(({ managers, changed }) => {
        const taken = difference(changed, handedOver);
        return managers.map((each) => ({ ...each, fields: intersection(each.fields, taken) }));
      }),
    );
  }
  return groups.flatMap(({ managers, changed, removed }) => withoutFields(managers, union([changed, removed])));
}

function finishObject(
  { ctx, config, manager }: Application,
  value: KubeObject,
  managers: readonly Manager[],
): KubeObject {
  const object = decodeObject({ ...ctx, subresource: "" }, { value, duplicateFields: [], fieldValidation: "Ignore" });
  object.metadata.managedFields = writeManagers(managers);
  if (manager === KUBECTL) refreshLastApplied(object, config);
  return object;
}
