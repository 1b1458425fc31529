// Single writes, each authorized for one held identity and then put to admission.
import type { ObjectName } from "../../../authz/evidence.ts";
import type { Check, HeldIdentity } from "../held-permissions.ts";
import { check, mayCreate, type SearchState, UPDATE_VERBS } from "../move.ts";
import { attempt, type Write } from "../policies/attempt.ts";
import type { Need, StepKind } from "../steps.ts";

interface Request {
  readonly resource: string;
  /** Further checks that the same request must pass, given the name in its URL. */
  readonly also?: (name: string) => Check[];
  /** Limits which identities may send the request. */
  readonly by?: (identity: HeldIdentity) => boolean;
  /** The fields of the object on which the step depends. */
  readonly fields?: object;
}

/** Creates an object. Without a name, any will do. */
export function attemptCreate(
  state: SearchState,
  kind: StepKind,
  { resource, namespace, name, also, by, fields }: Request & { readonly namespace: string; readonly name?: string },
): Need[] | undefined {
  return attempt(state, {
    kind,
    authorize: (eligible) => mayCreate(state.permissions, { resource, namespace, name, also, by: both(eligible, by) }),
    variations: () => [[{ operation: "CREATE", resource, namespace, name, object: fields as Write["object"] }]],
  });
}

/** Changes an object, by `patch` or `update`. It may be one that an earlier request of the step created. */
export function attemptUpdate(
  state: SearchState,
  kind: StepKind,
  target: ObjectName,
  { resource, also, by, fields }: Request,
): Need[] | undefined {
  const { namespace, name } = target;
  const checks = [check(UPDATE_VERBS, resource, namespace, name), ...(also?.(name) ?? [])];
  return attempt(state, {
    kind,
    authorize: (eligible) => state.permissions.may(checks, both(eligible, by)),
    variations() {
      const oldObject = state.cluster.model.find(target)?.object;
      return [[{ operation: "UPDATE", resource, namespace, name, object: fields as Write["object"], oldObject }]];
    },
  });
}

/** Deletes an object, which frees its name. */
export function attemptDelete(
  state: SearchState,
  kind: StepKind,
  target: ObjectName,
  resource: string,
): Need[] | undefined {
  const { namespace, name } = target;
  return attempt(state, {
    kind,
    authorize: (eligible) => state.permissions.may([check(["delete"], resource, namespace, name)], eligible),
    variations: () => [
      [{ operation: "DELETE", resource, namespace, name, oldObject: state.cluster.model.find(target)?.object }],
    ],
  });
}

function both(first: (identity: HeldIdentity) => boolean, second: Request["by"]): (identity: HeldIdentity) => boolean {
  return second ? (identity) => second(identity) && first(identity) : first;
}
