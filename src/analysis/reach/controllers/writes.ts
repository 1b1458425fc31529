// Creating or changing an object whose content somebody else then acts on.
import type { ObjectName } from "../../../authz/evidence.ts";
import { firstOf } from "../../../base/collections.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { check, mayCreate, type SearchState, UPDATE_VERBS } from "../move.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import type { Need, StepKind } from "../steps.ts";

export interface Target {
  readonly kind: StepKind;
  readonly resource: string;
  readonly namespace: string;
  /** Absent where any object will do. */
  readonly name?: string;
  /** The fields on which the step depends. Any one of these will do. */
  readonly contents?: readonly object[];
}

export function createObject(state: SearchState, target: Target): Need[] | undefined {
  return attempt(state, {
    kind: target.kind,
    authorize: (by) => mayCreate(state.permissions, { ...target, by }),
    variations: () => variationsOf("CREATE", target),
  });
}

/** The object is taken to exist, since the sources seldom have all that charts and operators install. */
export function changeObject(state: SearchState, target: Target): Need[] | undefined {
  const { kind, resource, namespace } = target;
  const names = target.name ? [target.name] : state.permissions.names(check(UPDATE_VERBS, resource, namespace));
  return firstOf(names, (name) =>
    attempt(state, {
      kind,
      authorize: (by) => state.permissions.may([check(UPDATE_VERBS, resource, namespace, name)], by),
      variations: () => variationsOf("UPDATE", { ...target, name }),
    }),
  );
}

export function writeObject(state: SearchState, target: Target): Need[] | undefined {
  return createObject(state, target) ?? changeObject(state, target);
}

/** Puts the attacker's content under one name. An object that is there has to be changed, or deleted first. */
export function replaceObject(state: SearchState, target: Target, exists: boolean): Need[] | undefined {
  const changed = changeObject(state, target);
  if (changed) return changed;
  const created = createObject(state, target);
  const deleted = created && exists ? deleteObject(state, target) : [];
  return deleted && created && [...deleted, ...created];
}

export function deleteObject(state: SearchState, { kind, resource, namespace, name }: Target): Need[] | undefined {
  return attempt(state, {
    kind,
    authorize: (by) => state.permissions.may([check(["delete", "deletecollection"], resource, namespace, name)], by),
    variations: () => [[{ operation: "DELETE", resource, namespace, name }]],
  });
}

export function configMapName(namespace: string, name: string): ObjectName {
  return { kind: "ConfigMap", namespace, name };
}

function variationsOf(
  operation: Write["operation"],
  { resource, namespace, name, contents = [{}] }: Target,
): Write[][] {
  return contents.map((object) => [{ operation, resource, namespace, name, object: object as Partial<KubeObject> }]);
}
