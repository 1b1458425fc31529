// Follows what one identity needs of authorization while a server runs.
import type { AdmissionRequest } from "../admission/plugin.ts";
import type { Authorizer, Verdict } from "../authz/authorizer.ts";
import type { ObjectName } from "../authz/evidence.ts";
import { type Granting, grantingOfBinding, grantingOfRole } from "../authz/rbac/granting.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Action } from "../model/attributes.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../model/types/rbac.ts";
import type { Decision } from "../server/gate.ts";
import type { Hooks } from "./launch.ts";

/** A role or binding that the identity wrote, and that the escalation check looked at. */
export interface Granted extends Granting {
  readonly object: ObjectName;
  readonly aggregates: boolean;
}

export interface Usage {
  /** What was allowed for its requests, without `escalate` and `bind`. */
  readonly actions: readonly Action[];
  readonly granted: readonly Granted[];
  /** What access reviews asked about it while it was relaxed. These are not requests that it made. */
  readonly reviewed: readonly Action[];
}

const ALLOWED: Verdict = { decision: "allow", because: { by: "always-allow" } };

export class UsageRecorder {
  readonly #username: string;
  readonly #relaxes: boolean;
  readonly #actions = new Map<string, Action>();
  readonly #reviewed = new Map<string, Action>();
  readonly #granted = new Map<string, Granted>();
  /** The check is skipped for a write that changes no grant, and then it asks for no waiver. */
  readonly #askedWaivers = new Set<string>();

  constructor(username: string, { relaxes }: { relaxes: boolean }) {
    this.#username = username;
    this.#relaxes = relaxes;
  }

  get usage(): Usage {
    const [actions, reviewed] = [[...this.#actions.values()], [...this.#reviewed.values()]];
    return { actions, reviewed, granted: [...this.#granted.values()] };
  }

  get hooks(): Hooks {
    return {
      wrapAuthorizer: (authorizer) => (this.#relaxes ? this.#relaxed(authorizer) : authorizer),
      onDecision: (decision) => this.#decided(decision),
      onValidate: (write, roles) => this.#admitted(write, roles),
    };
  }

  /** A review is told what a request would get. Only a question that serves a request has a `recall`. */
  #relaxed(authorizer: Required<Authorizer>): Required<Authorizer> {
    return {
      rulesFor: (user, namespace) => authorizer.rulesFor(user, namespace),
      authorize: (request) => {
        if (request.user.username !== this.#username) return authorizer.authorize(request);
        if (!request.recall) this.#reviewed.set(keyOf(request.action), request.action);
        return ALLOWED;
      },
    };
  }

  #decided({ user, action, verdict }: Decision): void {
    if (user.username !== this.#username) return;
    if (isWaiver(action)) this.#askedWaivers.add(keyOf(action));
    else if (verdict.decision === "allow")
      for (const each of withFallback(action)) this.#actions.set(keyOf(each), each);
  }

  /** Not at the commit, since a dry run and the create of what exists must pass the escalation check too. */
  #admitted(write: AdmissionRequest, roles: RbacIndex): void {
    if (write.user.username !== this.#username || write.kind.group !== RBAC_GROUP || !write.object) return;
    const granting = grantingsOf(write, roles).find(({ waiver }) => this.#askedWaivers.has(keyOf(waiver)));
    if (!granting) return;
    const object = { kind: write.kind.kind, namespace: write.namespace, name: write.name };
    const aggregates = [write.object, write.oldObject].some((each) => (each as Role | undefined)?.aggregationRule);
    const granted = { ...granting, object, aggregates };
    this.#granted.set(JSON.stringify(granted), granted);
  }
}

/** A role's waiver has the name of the URL, and admission cannot tell whether the URL had one. */
function grantingsOf({ kind, namespace, name, object, oldObject }: AdmissionRequest, roles: RbacIndex): Granting[] {
  if (kind.kind.endsWith("Binding")) return [grantingOfBinding(roles, object as RoleBinding, namespace) ?? []].flat();
  const resource = `${kind.kind.toLowerCase()}s`;
  return (oldObject ? [name] : [name, ""]).map((asked) =>
    grantingOfRole(object as Role, oldObject as Role | undefined, { resource, namespace, name: asked }),
  );
}

/** A client that gets its first state from a watch lists instead where a server cannot do that. Both show the same. */
function withFallback(action: Action): Action[] {
  return action.path === undefined && action.verb === "watch" ? [action, { ...action, verb: "list" }] : [action];
}

function isWaiver(action: Action): boolean {
  return action.path === undefined && ["escalate", "bind"].includes(action.verb);
}

/** No rule can tell versions or selectors apart. */
function keyOf(action: Action): string {
  if (action.path !== undefined) return JSON.stringify([action.verb, action.path]);
  const { verb, group, resource, subresource, namespace, name } = action;
  return JSON.stringify([verb, group, resource, subresource, namespace, name]);
}
