// Server-side apply: a manager says which fields it wants, and gives up those that it no longer names.
import { timestamp } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { equalJson } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import { badRequest, conflict } from "../model/status.ts";
import { namedFields } from "../wire/fields/compare.ts";
import { difference, type FieldSet, LEAF, union } from "../wire/fields/field-set.ts";
import { idOf, type Manager, readManagers, withoutFields, writeManagers } from "../wire/fields/managers.ts";
import { checkItemKeys, merged, pruned } from "../wire/fields/merge.ts";
import { checkGrowth } from "../wire/patch/bounds.ts";
import { refuseConflicts } from "./apply-conflicts.ts";
import { clientSideFields, KUBECTL, refreshLastApplied } from "./apply-last-applied.ts";
import { type Body, checkName, decodeObject } from "./decode.ts";
import { blankObject, changesOf, effective, layoutFor, managerOf, ownable } from "./managed-fields.ts";
import type { Registry, RequestContext } from "./request-context.ts";
import { type Updated, updateObject } from "./update.ts";

export interface ApplyBody extends Body {
  /** Of the resource's own kind, whatever the subresource. */
  readonly value: JsonObject;
  readonly manager: string;
  readonly force: boolean;
}

interface Application extends Pick<ApplyBody, "manager" | "force"> {
  readonly call: RequestContext;
  /** As it was sent: a default or a zero value that decoding adds is not the manager's wish. */
  readonly config: KubeObject;
  readonly now: string;
}

/** Holds the server's own fields, so it stays when its last label goes. */
const METADATA: FieldSet = { "f:metadata": LEAF };

export function applyObject(registry: Registry, call: RequestContext, body: ApplyBody): Promise<Updated> {
  const { manager, force } = body;
  const config = checkedConfig(call, body);
  return updateObject(registry, { ...call, fieldManager: undefined }, (old) => {
    if (!old && config.metadata.uid)
      throw conflict(call.kind.type.id, call.name, "the apply names a uid, but the object does not exist");
    return applied({ call, config, manager, force, now: timestamp(registry.clock.now()) }, old);
  });
}

function checkedConfig(call: RequestContext, body: ApplyBody): KubeObject {
  const { value } = body;
  if (!value.kind || !value.apiVersion) throw badRequest("an apply must give its apiVersion and kind");
  const object = decodeObject({ ...call, subresource: "" }, { ...body, refusesUnknownFields: true });
  if (object.metadata.name) checkName(object, call.name);
  if (object.metadata.managedFields) throw badRequest("an apply must not have metadata.managedFields");
  checkItemKeys(value, layoutFor(call));
  return { ...value, metadata: value.metadata ?? {} };
}

function applied(application: Application, old: KubeObject | undefined): KubeObject {
  const { call, config, manager, now } = application;
  const live = old ?? blankObject(call);
  const layout = layoutFor(call);
  const author = managerOf(call, manager, "Apply");
  const managers = old ? (readManagers(old.metadata.managedFields) ?? [firstOwner(application, old)]) : [];
  const earlier = managers.find((each) => idOf(each) === idOf(author));
  const others = managers.filter((each) => each !== earlier);

  const whole = merged(live, config, layout) as KubeObject;
  const fields = wantedFields(application, whole, old);
  const owned = union([METADATA, fields, ...others.map((each) => each.fields)]);
  const result = pruned(whole, earlier?.fields, owned, layout) as KubeObject;
  const remaining = afterTakeover(application, others, live, effective(call, result, old));
  const time = equalJson(result, live) ? earlier?.time : now;
  const object = finished(application, result, [...remaining, { ...author, time, fields }]);
  checkGrowth(object, live);
  return object;
}

/** The fields of an object that has no entries are somebody's all the same. */
function firstOwner({ call, now }: Application, old: KubeObject): Manager {
  const fields = changesOf(call, blankObject(call), old);
  return { ...managerOf(call, "before-first-apply", "Update"), time: now, fields };
}

/** Those that the configuration names and that this write can change. */
function wantedFields({ call, config }: Application, whole: KubeObject, old?: KubeObject): FieldSet | undefined {
  const named = difference(namedFields(ownable(call, config), layoutFor(call)), METADATA);
  return difference(named, changesOf(call, effective(call, whole, old), whole));
}

/** The other managers, without what the apply changes or removes. Throws a 409 unless it may take those fields. */
function afterTakeover(
  { call, manager, force }: Application,
  others: readonly Manager[],
  live: KubeObject,
  result: KubeObject,
): Manager[] {
  const changed = changesOf(call, live, result);
  if (!force)
    refuseConflicts(
      others,
      manager === KUBECTL ? difference(changed, clientSideFields(live, layoutFor(call))) : changed,
    );
  return withoutFields(others, union([changed, changesOf(call, result, live)]));
}

function finished({ call, config, manager }: Application, value: KubeObject, managers: readonly Manager[]): KubeObject {
  const object = decodeObject({ ...call, subresource: "" }, { value, duplicateFields: [], fieldValidation: "Ignore" });
  object.metadata.managedFields = writeManagers(managers);
  if (manager === KUBECTL) refreshLastApplied(object, config);
  return object;
}
