// Whether a policy surely refuses a write: for every choice of what the write leaves open.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/validating.
import { LRUCache } from "lru-cache";
import { EXEMPT_RESOURCES } from "../../../admission/plugins/validating-admission-policy/policy-index.ts";
import { memoized } from "../../../base/collections.ts";
import {
  authorizerBindings,
  type Bindings,
  Budget,
  CelCostError,
  CelError,
  CelUnknown,
  type Program,
  UNKNOWN,
  withVariables,
} from "../../../cel/index.ts";
import type { Attributes } from "../../../model/attributes.ts";
import { ignoresErrors, type Policy } from "../../../model/types/admission-policy.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import type { UserInfo } from "../../../model/users.ts";
import type { AccessModel } from "../../shared/access-model.ts";
import { type EnforcedPolicy, enforcedPolicies, programsOf } from "./enforced.ts";
import { concerns, surelyMatches } from "./matching.ts";
import { bindParameter, findParameters } from "./parameters.ts";
import { type Changeable, KnownRequest } from "./request.ts";
import { resolveResource, type Write, type WrittenResource, withoutNewRoleName } from "./write.ts";

/** Who sends a write. */
export interface Sender {
  /** Undefined if the attacker can pick it. The name "" is any member of the groups. */
  readonly user: UserInfo | undefined;
  /** Answers the policy's `authorizer`. Undefined where the attacker can bring about either answer. */
  isAllowed(user: UserInfo, attributes: Attributes): boolean | undefined;
}

/** Stands in an authorizer's check for a name or a namespace that the attacker picks. */
export const PICKED = "%/picked";
const MAX_CONDITIONS_COST = 2_500_000;
const MAX_VALIDATIONS_COST = 10_000_000;
const MAX_CACHED_VERDICTS = 100_000;

interface Concerned {
  readonly target: WrittenResource;
  readonly policies: readonly EnforcedPolicy[];
}

/** One for each cluster, which all its searches share. */
class Judge {
  readonly #model: AccessModel;
  readonly #concerned = new Map<string, Concerned>();
  /** Only those that hold for every sender. */
  readonly #verdicts = new LRUCache<string, boolean>({ max: MAX_CACHED_VERDICTS });
  readonly #idOf = memoized((_: object) => this.#ids++);
  #ids = 0;
  /** The policies are asked about one write after the other, so this is worked out once for each. */
  #last:
    | { readonly write: Write; readonly known: Write; readonly target: WrittenResource; readonly key: string }
    | undefined;

  constructor(model: AccessModel) {
    this.#model = model;
  }

  /** The policies whose rules take such writes, with the resource that is written. */
  concerned(write: Write): Concerned {
    const key = `${write.operation} ${write.resource} ${write.namespace === ""}`;
    let concerned = this.#concerned.get(key);
    if (!concerned) {
      const target = resolveResource(this.#model, write);
      const policies = (EXEMPT_RESOURCES.has(target.id) ? [] : enforcedPolicies(this.#model)).filter(
        ({ policy }) => concerns(policy.spec.matchConstraints ?? {}, write.operation, target) && programsOf(policy),
      );
      concerned = { target, policies };
      this.#concerned.set(key, concerned);
    }
    return concerned;
  }

  refuses(enforced: EnforcedPolicy, write: Write, sender: Sender, changeable: readonly Changeable[] = []): boolean {
    const { oldLabels = [] } = write;
    if (oldLabels.length > 1 && changeable.includes("oldObject"))
      return oldLabels.every((labels) => this.refuses(enforced, { ...write, oldLabels: [labels] }, sender, changeable));
    if (this.#last?.write !== write) {
      const known = withoutNewRoleName(this.#model, write);
      const key = `${write.operation} ${write.resource} ${JSON.stringify([known.object, known.absentLabels, known.oldLabels])}`;
      this.#last = { write, known, target: this.concerned(write).target, key };
    }
    const { known, target, key: content } = this.#last;
    const { policy, binding } = enforced;
    const request = new KnownRequest(this.#model, known, target, changeable);
    if (!surelyMatches(policy.spec.matchConstraints ?? {}, request)) return false;
    if (!surelyMatches(binding.spec.matchResources ?? {}, request)) return false;
    // What the expressions do not mention is left unknown, so that one verdict serves every namespace and every name.
    const reads = mentionedBy(policy);
    const namespace = reads.namespace || !target.namespaced ? known.namespace : PICKED;
    const name = reads.name || target.id === NAMESPACES ? (request.name ?? "") : "";
    const oldObject = reads.oldObject ? known.oldObject : undefined;
    const key = `${this.#idOf(enforced)} ${changeable} ${namespace}/${name}/${oldObject && this.#idOf(oldObject)} ${content}`;
    const cached = this.#verdicts.get(key);
    if (cached !== undefined) return cached;
    let dependsOnSender = false;
    const general = new KnownRequest(this.#model, { ...known, namespace, name, oldObject }, target, changeable);
    const verdict = this.#evaluate(enforced, general, () => {
      dependsOnSender = true;
      return sender;
    });
    if (!dependsOnSender) this.#verdicts.set(key, verdict);
    return verdict;
  }

  #evaluate(enforced: EnforcedPolicy, request: KnownRequest, sender: () => Sender): boolean {
    const { policy, binding } = enforced;
    const { paramRef } = binding.spec;
    const bindings = bindRequest(request, sender);
    const refusesWith = (params: unknown): boolean => surelyFails(policy, { ...bindings, params });
    if (!policy.spec.paramKind || !paramRef) return refusesWith(null);
    const known = request.changeable.includes("parameters")
      ? []
      : findParameters(this.#model, enforced, request.namespace);
    if (known.length > 0) return known.some((parameter) => refusesWith(bindParameter(parameter)));
    // The parameters may be missing, and only then is that a refusal too.
    return paramRef.parameterNotFoundAction === "Deny" && !ignoresErrors(policy) && refusesWith(UNKNOWN);
  }
}

export const judgeOf = memoized((model: AccessModel) => new Judge(model));

const mentionedBy = memoized(
  ({ spec: { matchConditions = [], variables = [], validations = [], paramKind } }: Policy) => {
    const text = [...matchConditions, ...variables, ...validations].map(({ expression }) => expression).join(" ");
    return {
      namespace: paramKind !== undefined || /namespace|requestResource/.test(text),
      name: /\bname\b|requestResource/.test(text),
      oldObject: text.includes("oldObject"),
    };
  },
);

function bindRequest(request: KnownRequest, sender: () => Sender): Bindings {
  const { group, resource, subresource } = request.target;
  const { name = PICKED, namespace = PICKED } = request;
  const authorizer = (variable: string) => (): unknown => {
    const { user, isAllowed } = sender();
    if (!user) return UNKNOWN;
    return authorizerBindings(user, { group, resource, subresource, namespace, name }, (...check) => {
      const allowed = isAllowed(...check);
      if (allowed === undefined) throw new CelUnknown();
      return {
        allowed,
        get reason(): string {
          throw new CelUnknown();
        },
      };
    })[variable];
  };
  return {
    ...request.objects(),
    request: {
      ...request.attributes(),
      get userInfo() {
        const { user } = sender();
        return user
          ? { username: user.username || UNKNOWN, groups: user.groups, uid: UNKNOWN, extra: UNKNOWN }
          : UNKNOWN;
      },
    },
    authorizer: authorizer("authorizer"),
    "authorizer.requestResource": authorizer("authorizer.requestResource"),
  };
}

/**
 * Under `Fail`, an error refuses as `false` does. Under `Ignore` it admits, and whoever chooses a value that the policy
 * reads may cause one, if only by sending a list so long that the policy runs out of budget.
 */
function surelyFails(policy: Policy, bindings: Bindings): boolean {
  const programs = programsOf(policy);
  if (!programs) return false;
  const [forConditions, budget] = [new Budget(MAX_CONDITIONS_COST), new Budget(MAX_VALIDATIONS_COST)];
  const conditionBindings = { ...bindings, namespaceObject: null };
  const conditions = programs.conditions.map((program) => evaluate(program, conditionBindings, forConditions));
  if (conditions.some((result) => result === false || result === "unknown")) return false;
  if (conditions.includes("error")) return !ignoresErrors(policy);
  const variables = withVariables(bindings, programs.variables);
  const results = programs.validations.map(({ check }) => evaluate(check, variables, budget));
  if (!ignoresErrors(policy)) return results.includes(false) || results.includes("error");
  return results.includes(false) && !budget.hasMetUnknown && !forConditions.hasMetUnknown;
}

/** Costs are not upstream's to the unit, so running out of budget proves nothing. */
function evaluate(program: Program, bindings: Bindings, budget: Budget): boolean | "unknown" | "error" {
  try {
    const result = program.evaluate(bindings, budget);
    return typeof result === "boolean" ? result : "unknown";
  } catch (thrown) {
    if (!(thrown instanceof CelError)) throw thrown;
    return thrown instanceof CelUnknown || thrown instanceof CelCostError ? "unknown" : "error";
  }
}
