// What an attacker can do first, so that a policy which would refuse its write no longer does.
import { firstOf } from "../../../base/collections.ts";
import { isBuiltIn } from "../../../model/kinds.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS } from "../../../model/types/admission-policy.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { CRDS } from "../../../model/types/crd.ts";
import { rightsTest } from "../held-permissions.ts";
import { check, mayCreate, type SearchState, UPDATE_VERBS } from "../move.ts";
import type { Need } from "../steps.ts";
import type { EnforcedPolicy } from "./enforced.ts";
import { judgeOf, type Sender } from "./judge.ts";
import { findParameters } from "./parameters.ts";
import type { Changeable } from "./request.ts";
import { senderOf } from "./senders.ts";
import { nameOfWrite, type Write } from "./write.ts";

const MAX_DEPTH = 4;
const removesPolicies = rightsTest(
  [ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS].map((resource) => ({
    verbs: ["delete", "deletecollection", ...UPDATE_VERBS],
    resource,
  })),
);

/** A change that is being prepared, to get around a policy. */
interface Pending {
  readonly enforced: EnforcedPolicy;
  readonly change: Changeable;
}

/** The permissions with which a policy that refuses a write is got around. Undefined if it cannot be. */
export function evade(
  state: SearchState,
  enforced: EnforcedPolicy,
  write: Write,
  sender: Sender,
  pending: readonly Pending[] = [],
): Need[] | undefined {
  const removal = mayRemove(state, enforced);
  if (removal) return removal;
  const judge = judgeOf(state.cluster.model);
  const helps = (changeable: readonly Changeable[]): boolean => !judge.refuses(enforced, write, sender, changeable);
  // A change cannot prepare the way for itself.
  const prepare = (change: Changeable): Preparations | undefined =>
    pending.some((each) => each.enforced === enforced && each.change === change)
      ? undefined
      : new Preparations(state, [...pending, { enforced, change }]);
  if (!helps(["namespace", "oldObject", "parameters"])) return undefined;
  const possible = new Map<Changeable, Need[] | undefined>([
    ["namespace", prepare("namespace")?.relabel(write)],
    ["oldObject", prepare("oldObject")?.changeOldObject(write)],
    ["parameters", prepare("parameters")?.changeParameters(enforced, write)],
  ]);
  let changes = [...possible.keys()].filter((change) => possible.get(change));
  if (changes.length === 0 || !helps(changes)) return undefined;
  for (const change of changes) {
    const others = changes.filter((other) => other !== change);
    if (helps(others)) changes = others;
  }
  return changes.flatMap((change) => possible.get(change) ?? []);
}

/** No policy sees a write to a policy or to a binding. */
function mayRemove({ permissions }: SearchState, { policy, binding }: EnforcedPolicy): Need[] | undefined {
  if (!permissions.boundRulesIn("").some(({ rules }) => removesPolicies(rules))) return undefined;
  const checks = [
    check(["delete", ...UPDATE_VERBS], ADMISSION_POLICY_BINDINGS, "", binding.metadata.name),
    check(["delete", ...UPDATE_VERBS], ADMISSION_POLICIES, "", policy.metadata.name),
    check(["deletecollection"], ADMISSION_POLICY_BINDINGS, "", ""),
    check(["deletecollection"], ADMISSION_POLICIES, "", ""),
  ];
  return firstOf(checks, (each) => permissions.may([each]));
}

interface StoredObject {
  readonly resource: string;
  readonly namespace: string;
  readonly name: string | undefined;
  readonly oldObject?: KubeObject;
}

/** Each is a write of its own, which the policies judge in turn. */
class Preparations {
  readonly #state: SearchState;
  readonly #pending: readonly Pending[];

  constructor(state: SearchState, pending: readonly Pending[]) {
    this.#state = state;
    this.#pending = pending;
  }

  /** A namespace that is deleted and made again has the labels that its maker gives it. */
  relabel({ namespace: name, resource }: Write): Need[] | undefined {
    if (!name || resource.split("/")[0] === NAMESPACES) return undefined;
    const stored = this.#namespace(name);
    const update = this.#update(stored, ["", "/status", "/finalize"]);
    if (update) return update;
    const creation = mayCreate(this.#state.permissions, { resource: NAMESPACES, namespace: "", name });
    const deletion = creation && this.#delete(stored);
    return deletion && [...deletion, ...creation];
  }

  /** A write to `status` changes labels too, for most kinds. */
  changeOldObject(write: Write): Need[] | undefined {
    const { oldObject, operation } = write;
    if (!oldObject || (operation !== "UPDATE" && operation !== "DELETE")) return undefined;
    const [resource = ""] = write.resource.split("/");
    const name = nameOfWrite(write);
    const namespace = resource === NAMESPACES ? (name ?? "") : write.namespace;
    return this.#update({ resource, namespace, name, oldObject }, ["", "/status"]);
  }

  /** Each of several parameters is enforced, so changing one of them may be what it takes. */
  changeParameters(enforced: EnforcedPolicy, write: Write): Need[] | undefined {
    const parameters = findParameters(this.#state.cluster.model, enforced, write.namespace);
    const { binding, policy } = enforced;
    const missingAdmits =
      binding.spec.paramRef?.parameterNotFoundAction === "Allow" || policy.spec.failurePolicy === "Ignore";
    return firstOf(parameters, ({ type: { id: resource }, namespace, object }) => {
      const stored = { resource, namespace, name: object.metadata.name };
      const update = this.#update(stored, isBuiltIn(resource) ? [""] : ["", "/status"]);
      if (update) return update;
      const replacement = missingAdmits
        ? []
        : mayCreate(this.#state.permissions, { ...stored, name: binding.spec.paramRef?.name });
      const holders = [
        stored,
        ...(namespace ? [this.#namespace(namespace)] : []),
        ...(isBuiltIn(resource) ? [] : [{ resource: CRDS, namespace: "", name: resource }]),
      ];
      const deletion = replacement && firstOf(holders, (holder) => this.#delete(holder));
      return deletion && [...deletion, ...replacement];
    });
  }

  /** The authorizer sees a request for a namespace as one in that namespace. */
  #namespace(name: string): StoredObject {
    const oldObject = this.#state.cluster.model.find({ kind: "Namespace", namespace: "", name })?.object;
    return { resource: NAMESPACES, namespace: name, name, oldObject };
  }

  #update(stored: StoredObject, subresources: readonly string[]): Need[] | undefined {
    return firstOf(subresources, (subresource) =>
      this.#send(UPDATE_VERBS, { ...stored, operation: "UPDATE", resource: stored.resource + subresource }),
    );
  }

  /** In deleting a collection, neither the authorizer nor a policy is given a name. */
  #delete(stored: StoredObject): Need[] | undefined {
    const { resource, namespace } = stored;
    return (
      this.#send(["delete"], { ...stored, operation: "DELETE" }) ??
      (resource === NAMESPACES
        ? undefined
        : this.#send(["deletecollection"], { operation: "DELETE", resource, namespace, name: "" }))
    );
  }

  #send(verbs: readonly string[], write: Write): Need[] | undefined {
    const state = this.#state;
    const judge = judgeOf(state.cluster.model);
    const wanted = [check(verbs, write.resource, write.namespace, write.name)];
    let further: Need[] = [];
    const needs = state.permissions.may(wanted, (identity) => {
      further = [];
      const sender = senderOf(state, identity, further);
      return judge.concerned(write).policies.every((enforced) => {
        if (!judge.refuses(enforced, write, sender)) return true;
        // Past this depth the way counts as open, since policies that guard each other could take very long.
        const evasion = this.#pending.length > MAX_DEPTH ? [] : evade(state, enforced, write, sender, this.#pending);
        further.push(...(evasion ?? []));
        return evasion !== undefined;
      });
    });
    return needs && [...further, ...needs];
  }
}
