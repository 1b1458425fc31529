// Who owns which field after a create, an update or a patch. What admission adds later belongs to nobody.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/fieldmanager.go.
import { type Clock, timestamp } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { cloneJson, equalJson, setOwn } from "../../base/json.ts";
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import type { Schema } from "../../model/schema.ts";
import { coerceToSchema } from "../../wire/coerce.ts";
import { changedFields } from "../../wire/fields/compare.ts";
import { type FieldSet, union } from "../../wire/fields/field-set.ts";
import { type Layout, layoutOf } from "../../wire/fields/layout.ts";
import {
  capUpdateManagers,
  type Manager,
  managerId,
  readManagers,
  withoutFields,
  writeManagers,
} from "../../wire/fields/managers.ts";
import type { ServedKind } from "../catalog.ts";
import { ConversionFailed } from "../converter.ts";
import type { RequestContext } from "../request-context.ts";
import { inVersion, managersByVersion } from "./manager-versions.ts";
import { hasStatusSubresource, mergeSubresourceWrite } from "./steps.ts";

const NOT_CONTENT = new Set(["apiVersion", "kind", "metadata", "status"]);
const blanks = new WeakMap<Schema, KubeObject>();

/** Gives the request's manager the fields that `sent` changes, in `sent`'s own `managedFields`. */
export function recordUpdate(clock: Clock, ctx: RequestContext, sent: KubeObject, old: KubeObject | undefined): void {
  if (ctx.fieldManager === undefined) return;
  const managers = managersBefore(ctx, sent, old);
  // An object whose entries were cleared stays without, until somebody applies to it.
  if (old && managers.length === 0) {
    delete sent.metadata.managedFields;
    return;
  }
  const [before, after] = [old ?? blankObject(ctx), effectiveObject(ctx, sent, old)];
  const changed = diffFields(ctx, before, after);
  const others = managers.length > 0 ? managersAfterUpdate(ctx, managers, old, after, changed) : [];
  const author = buildManager(ctx, ctx.fieldManager, "Update");
  const time = timestamp(clock.now());
  sent.metadata.managedFields = writeManagers(
    changed ? capUpdateManagers(withFields(others, author, time, changed)) : others,
  );
}

/** The managers without what the update changes or removes. */
function managersAfterUpdate(
  ctx: RequestContext,
  managers: readonly Manager[],
  old: KubeObject | undefined,
  after: KubeObject,
  changed: FieldSet | undefined,
): Manager[] {
  const here = { changed, removed: diffFields(ctx, after, old ?? blankObject(ctx)) };
  return [...managersByVersion(ctx.kind, managers)].flatMap(([version, group]) => {
    let changes: Changes = here;
    try {
      changes = changesInVersion(ctx, version, old, after, here);
    } catch (thrown) {
      // The write itself may need no conversion, and must not fail for its bookkeeping.
      if (!(thrown instanceof ConversionFailed)) throw thrown;
    }
    return withoutFields(group, union([changes.changed, changes.removed]));
  });
}

interface Changes {
  readonly changed: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

/** The changes that a write makes, which are `here` in the request's version, as the managers of a version see them. */
export function changesInVersion(
  ctx: RequestContext,
  version: ServedKind,
  old: KubeObject | undefined,
  object: KubeObject,
  here: Changes,
): Changes {
  if (version === ctx.kind) return here;
  // Finalizers and owners are spelled alike in every version, so a controller changes them without the webhook.
  const { "f:metadata": metadata, ...content } = union([here.changed, here.removed]) ?? {};
  if (Object.keys(content).length === 0 && !metadata?.["f:labels"] && !metadata?.["f:annotations"]) return here;
  const there = { ...ctx, kind: version };
  const [before, after] = [old ? inVersion(version, old) : blankObject(there), inVersion(version, object)];
  return { changed: diffFields(there, before, after), removed: diffFields(there, after, before) };
}

/** A client may rewrite the entries, or clear them with `[]` or `[{}]`, but not through a subresource. */
function managersBefore(ctx: RequestContext, sent: KubeObject, old: KubeObject | undefined): Manager[] {
  const given = ctx.subresource ? undefined : sent.metadata.managedFields;
  if (given?.length === 0 || equalJson(given, [{}])) return [];
  return readManagers(given) ?? readManagers(old?.metadata.managedFields) ?? [];
}

function withFields(managers: readonly Manager[], author: Manager, time: string, fields: FieldSet): Manager[] {
  const earlier = managers.find((each) => managerId(each) === managerId(author));
  const { manager, operation, apiVersion, subresource } = author;
  const now = { manager, operation, apiVersion, subresource, time, fields: union([earlier?.fields, fields]) };
  return [...managers.filter((each) => each !== earlier), now];
}

export function buildManager(
  { kind, subresource }: RequestContext,
  manager: string,
  operation: Manager["operation"],
): Manager {
  return { manager, operation, apiVersion: apiVersionOf(kind.type), subresource };
}

export function layoutFor({ kind }: RequestContext): Layout {
  return layoutOf(kind.schema, kind.strategy.isCustom ?? false);
}

/** What a new object is compared with. It is shared, and must not be changed. */
export function blankObject({ kind: { schema } }: RequestContext): KubeObject {
  const blank = blanks.get(schema) ?? (coerceToSchema({ metadata: {} }, schema).value as KubeObject);
  blanks.set(schema, blank);
  return blank;
}

/** `sent` without the changes that the request's subresource does not take. */
export function effectiveObject(ctx: RequestContext, sent: KubeObject, old: KubeObject | undefined): KubeObject {
  return old && ctx.subresource ? mergeSubresourceWrite(ctx, cloneJson(sent), old) : sent;
}

export function diffFields(ctx: RequestContext, before: KubeObject, after: KubeObject): FieldSet | undefined {
  return changedFields(ownablePart(ctx, before), ownablePart(ctx, after), layoutFor(ctx));
}

/** The part of an object that this request can come to own. */
export function ownablePart(ctx: RequestContext, object: KubeObject): JsonObject {
  const { generateName, labels, annotations, ownerReferences, finalizers } = object.metadata;
  const metadata = { generateName, labels, annotations, ownerReferences, finalizers };
  if (ctx.subresource === "status") return { metadata, status: object.status };
  const part: JsonObject = { metadata };
  for (const key in object) if (!NOT_CONTENT.has(key)) setOwn<unknown>(part, key, object[key as keyof KubeObject]);
  if (ctx.subresource || !hasStatusSubresource(ctx)) part.status = object.status;
  return part;
}

/** A write that would change only the times of its entries changes nothing. */
export function isUnchanged(object: KubeObject, old: KubeObject): boolean {
  return equalJson(withoutTimes(object), withoutTimes(old));
}

function withoutTimes(object: KubeObject): unknown {
  const entries = (object.metadata.managedFields ?? []).map((entry) => [
    managerId(entry),
    { ...entry, time: undefined },
  ]);
  return { ...object, metadata: { ...object.metadata, managedFields: Object.fromEntries(entries) } };
}
