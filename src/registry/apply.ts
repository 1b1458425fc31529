// Server-side apply: a manager says which fields it wants, and gives up those that it no longer names.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/structuredmerge.go.
import { timestamp } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { equalJson } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { badRequest, conflict } from "../model/status.ts";
import { namedFields } from "../wire/fields/compare.ts";
import { difference, type FieldSet, LEAF, union } from "../wire/fields/field-set.ts";
import { type Manager, managerId, readManagers, withoutFields, writeManagers } from "../wire/fields/managers.ts";
import { checkItemKeys, mergeApplied, pruneUnowned } from "../wire/fields/merge.ts";
import { checkGrowth } from "../wire/patch/bounds.ts";
import { refuseConflicts } from "./apply-conflicts.ts";
import { clientSideFields, KUBECTL, refreshLastApplied } from "./apply-last-applied.ts";
import { type Body, checkName, decodeObject } from "./decode.ts";
import { blankObject, buildManager, diffFields, effectiveObject, layoutFor, ownablePart } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { type Updated, updateObject } from "./update.ts";

export interface ApplyBody extends Body {
  /** Of the resource's own kind, whatever the subresource. */
  readonly value: JsonObject;
  readonly manager: string;
  readonly force: boolean;
}

interface Application extends Pick<ApplyBody, "manager" | "force"> {
  readonly ctx: RequestContext;
  /** As it was sent: a default or a zero value that decoding adds is not the manager's wish. */
  readonly config: KubeObject;
  readonly now: string;
}

/** Holds the server's own fields, so it stays when its last label goes. */
const METADATA: FieldSet = { "f:metadata": LEAF };

export function applyObject(registry: Registry, ctx: RequestContext, body: ApplyBody): Promise<Updated> {
  const { manager, force } = body;
  const config = validateConfig(ctx, body);
  return updateObject(registry, { ...ctx, fieldManager: undefined }, (old) => {
    if (!old && config.metadata.uid)
      throw conflict(ctx.kind.type.id, ctx.name, "the apply names a uid, but the object does not exist");
    return mergeConfig({ ctx, config, manager, force, now: timestamp(registry.clock.now()) }, old);
  });
}

function validateConfig(ctx: RequestContext, body: ApplyBody): KubeObject {
  const { value } = body;
  if (!value.kind || !value.apiVersion) throw badRequest("an apply must give its apiVersion and kind");
  const object = decodeObject({ ...ctx, subresource: "" }, { ...body, refusesUnknownFields: true });
  if (object.metadata.name) checkName(object, ctx.name);
  if (object.metadata.managedFields) throw badRequest("an apply must not have metadata.managedFields");
  checkItemKeys(value, layoutFor(ctx));
  return { ...value, metadata: value.metadata ?? {} };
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
  const owned = union([METADATA, fields, ...others.map((each) => each.fields)]);
  const result = pruneUnowned(whole, earlier?.fields, owned, layout) as KubeObject;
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
  const changed = diffFields(ctx, live, result);
  if (!force)
    refuseConflicts(
      others,
      manager === KUBECTL ? difference(changed, clientSideFields(live, layoutFor(ctx))) : changed,
    );
  return withoutFields(others, union([changed, diffFields(ctx, result, live)]));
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
