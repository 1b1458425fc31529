// Who a policy sees as the sender of a write: a held identity, or the controller that acts for it.
import type { Attributes } from "../../../model/attributes.ts";
import { resourceId } from "../../../model/objects.ts";
import { serviceAccountUsername, type UserInfo, withImpliedGroups } from "../../../model/users.ts";
import type { HeldIdentity } from "../held-permissions.ts";
import { check, type SearchState } from "../move.ts";
import type { Need } from "../steps.ts";
import { PICKED, type Sender } from "./judge.ts";
import type { Write } from "./write.ts";

export const ANYBODY: Sender = { user: undefined, isAllowed: () => undefined };

/** For each workload, the ServiceAccount of the controller that creates each resource on the way to a pod. */
const CREATORS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "deployments.apps": { "replicasets.apps": "deployment-controller", pods: "replicaset-controller" },
  "replicasets.apps": { pods: "replicaset-controller" },
  replicationcontrollers: { pods: "replication-controller" },
  "daemonsets.apps": { pods: "daemon-set-controller" },
  "statefulsets.apps": { pods: "statefulset-controller" },
  "cronjobs.batch": { "jobs.batch": "cronjob-controller", pods: "job-controller" },
  "jobs.batch": { pods: "job-controller" },
};
/** The user of every controller, unless they have ServiceAccounts of their own. */
const CONTROLLER_MANAGER = "system:kube-controller-manager";

/** The users that may send a controller's write, which the other writes of its variation tell. */
export function controllersOf({ cluster }: SearchState, write: Write, variation: readonly Write[]): Sender[] {
  const accounts = variation.flatMap(({ resource }) => CREATORS[resource]?.[write.resource] ?? []);
  if (accounts.length === 0) return [ANYBODY];
  return [...accounts.map((name) => serviceAccountUsername("kube-system", name)), CONTROLLER_MANAGER].map((name) => ({
    user: withImpliedGroups(name, []),
    isAllowed: (user, action) =>
      cluster.model.decide({ user, action }).decision === "allow" || (isPicked(action) ? undefined : false),
  }));
}

/** The permissions by which it satisfies the policy's `authorizer` are added to `used`. */
export function senderOf(state: SearchState, identity: HeldIdentity, used: Need[]): Sender {
  const { cluster, permissions } = state;
  if (identity.impersonated && picksOwnIdentity(state)) return ANYBODY;
  const isAllowed = (user: UserInfo, action: Attributes): boolean | undefined => {
    if ("path" in action)
      return cluster.model.decide({ user, action }).decision === "allow" || (hasGainedRules(state) ? undefined : false);
    const { verb, group, resource, subresource, namespace, name } = action;
    if (namespace === PICKED) return undefined;
    const wanted = check([verb], `${resourceId(group, resource)}${subresource && `/${subresource}`}`, namespace, name);
    const needs = permissions.mayAs({ ...identity, user }, [name === PICKED ? { ...wanted, name: undefined } : wanted]);
    if (needs && user === identity.user) used.push(...needs);
    if (needs || cluster.model.decide({ user, action }).decision === "allow") return true;
    return name === PICKED && permissions.names(wanted).length > 0 ? undefined : false;
  };
  return { user: identity.user, isAllowed };
}

/** The search tries only some of the users and sets of groups that such an impersonator can name. */
function picksOwnIdentity({ permissions }: SearchState): boolean {
  const names = (resource: string): unknown[] => permissions.names(check(["impersonate"], resource, ""));
  return names("groups").length > 0 || names("users").includes(undefined);
}

function hasGainedRules({ permissions }: SearchState): boolean {
  return permissions.boundRulesIn("").some(({ step }) => step !== undefined);
}

function isPicked(action: Attributes): boolean {
  return !("path" in action) && (action.name === PICKED || action.namespace === PICKED);
}
