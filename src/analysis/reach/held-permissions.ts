// What the identities held so far may do between them. The indexes here only propose: the authorizers decide.
import type { ObjectName } from "../../authz/evidence.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { append, firstOf, memoized } from "../../base/collections.ts";
import { type ResourceAttributes, resourceAction } from "../../model/attributes.ts";
import { CERTIFICATES_GROUP } from "../../model/types/certificates.ts";
import type { PolicyRule, RoleBinding } from "../../model/types/rbac.ts";
import { nodeNameOf } from "../../model/users.ts";
import { subjectOf, subjectText } from "../shared/subjects.ts";
import type { IdentityGain, Need } from "./steps.ts";
import type { Targets } from "./targets.ts";

export interface Actor extends IdentityGain {
  readonly since?: number;
}

/** One request. It needs one of the verbs. */
export interface Ask {
  readonly verbs: readonly string[];
  /** Such as `deployments.apps` or `pods/exec`. */
  readonly resource: string;
  readonly namespace: string;
  /** It takes the place of the resource, and is not taken apart. */
  readonly audience?: string;
  /** Absent: whatever the name. "": the request has none. */
  readonly name?: string;
}

/** One of the verbs, for any name or for some. */
export type Right = Pick<Ask, "verbs" | "resource">;

type RulesTest = (rules: readonly PolicyRule[]) => boolean;

export interface Holding {
  readonly rules: readonly PolicyRule[];
  /** In the order in which they were gained. */
  readonly actors: readonly Actor[];
  readonly role?: ObjectName;
  /** The step that gained these rules. */
  readonly step?: number;
}

type Eligible = (actor: Actor) => boolean;

/** No object has this name, so only a rule without names matches it. */
const ANY_NAME = "%/any";
const NODE_RULES = [
  { verbs: ["create", "get"], apiGroups: [CERTIFICATES_GROUP], resources: ["certificatesigningrequests"] },
];

export class HeldPermissions {
  readonly nodes: Actor[] = [];
  readonly #targets: Targets;
  readonly #actors: Actor[] = [];
  readonly #actorsBySubject = new Map<string, Actor[]>();
  /** These three by namespace. */
  readonly #holdings = new Map<string, Holding[]>([["", [{ rules: NODE_RULES, actors: this.nodes }]]]);
  readonly #gained = new Map<string, Holding[]>();
  readonly #found = new Map<string, Map<string, Map<string, Holding[]>>>();

  constructor(targets: Targets) {
    this.#targets = targets;
  }

  addActor(actor: Actor): void {
    this.#actors.push(actor);
    if (nodeNameOf(actor.user)) this.nodes.push(actor);
    const groups = actor.user.groups.map((name) => subjectText({ kind: "Group", name }));
    for (const subject of [subjectText(subjectOf({ kind: "User", name: actor.user.username })), ...groups]) {
      append(this.#actorsBySubject, subject, actor);
      const actors = this.#actorsBySubject.get(subject) ?? [];
      if (actors.length === 1)
        for (const binding of this.#targets.bindings.get(subject) ?? []) this.#addBinding(binding, actors);
    }
  }

  /** Whoever writes a binding can name all their identities in it. */
  addRules(namespace: string, gained: Omit<Holding, "actors">): void {
    const holding = { ...gained, actors: this.#actors };
    append(this.#gained, namespace, holding);
    this.#hold(namespace, holding);
  }

  /** What is bound in exactly this namespace, or with "" in the whole cluster. */
  holdingsIn(namespace: string): readonly Holding[] {
    return this.#holdings.get(namespace) ?? [];
  }

  /** The namespaces in which something that is bound passes the test. "" is the whole cluster. */
  namespacesWhere(test: RulesTest): Set<string> {
    const found = new Set<string>();
    for (const [namespace, holdings] of this.#holdings)
      if (holdings.some(({ rules }) => test(rules))) found.add(namespace);
    return found;
  }

  /** The names to which rights for this are limited, after `undefined` if there is one for any name. */
  names(ask: Ask): (string | undefined)[] {
    const names = new Set(this.#indexesFor(ask).flatMap((index) => [...index.keys()]));
    return names.delete(ANY_NAME) ? [undefined, ...names] : [...names];
  }

  candidates(ask: Ask): Actor[] {
    return [...new Set(this.#holdingsFor(ask).flatMap(({ actors }) => actors))];
  }

  /** The permissions with which one identity passes all of these checks, as it must within one request. */
  may(asks: readonly Ask[], eligible: Eligible = () => true): Need[] | undefined {
    const size = (holdings: Holding[]): number => holdings.reduce((sum, { actors }) => sum + actors.length, 0);
    const [fewest = []] = asks.map((ask) => this.#holdingsFor(ask)).sort((a, b) => size(a) - size(b));
    return firstOf(fewest, ({ actors }) =>
      firstOf(actors, (actor) => (eligible(actor) ? this.mayAs(actor, asks) : undefined)),
    );
  }

  mayAs(actor: Actor, asks: readonly Ask[]): Need[] | undefined {
    const needs = asks.map((ask) => firstOf(ask.verbs, (verb) => this.#permit(actor, verb, ask)));
    return needs.every((need) => need !== undefined) ? needs : undefined;
  }

  #permit({ holder, user, since }: Actor, verb: string, ask: Ask): Need | undefined {
    const action = actionOf(verb, ask, ask.name ?? ANY_NAME);
    const verdict = this.#targets.model.decide({ user, action });
    const evidence = verdict.decision === "allow" ? verdict.because : this.#gainedEvidence(action);
    return evidence && { as: holder, since, action: { ...action, name: ask.name ?? "" }, evidence };
  }

  #gainedEvidence(action: ResourceAttributes): Need["evidence"] | undefined {
    const gained = ["", action.namespace].flatMap((namespace) => this.#gained.get(namespace) ?? []);
    const step = gained.find(({ rules }) => rules.some((rule) => ruleAllows(rule, action)))?.step;
    return step === undefined ? undefined : { by: "step", step };
  }

  #addBinding(binding: RoleBinding, actors: readonly Actor[]): void {
    const role = roleOf(binding);
    const rules = this.#targets.model.rbac.effectiveRules(role)?.rules ?? [];
    this.#hold(binding.metadata.namespace ?? "", { rules, actors, role });
  }

  #hold(namespace: string, holding: Holding): void {
    append(this.#holdings, namespace, holding);
    this.#found.delete(namespace);
  }

  #holdingsFor(ask: Ask): Holding[] {
    const names = ask.name === undefined ? [ANY_NAME] : [ANY_NAME, ask.name];
    return this.#indexesFor(ask).flatMap((index) => names.flatMap((name) => index.get(name) ?? []));
  }

  #indexesFor(ask: Ask): Map<string, Holding[]>[] {
    const scopes = ask.namespace !== "" && this.#holdings.has(ask.namespace) ? ["", ask.namespace] : [""];
    return scopes.map((scope) => {
      const key = `${ask.verbs} ${ask.resource}`;
      const found = this.#found.get(scope) ?? new Map<string, Map<string, Holding[]>>();
      const index = found.get(key) ?? byName(this.holdingsIn(scope), ask);
      this.#found.set(scope, found.set(key, index));
      return index;
    });
  }
}

export function roleOf({
  metadata: { namespace = "" },
  roleRef: { kind = "", name = "" } = {},
}: RoleBinding): ObjectName {
  return { kind, namespace: kind === "Role" ? namespace : "", name };
}

/** Whether a role's rules give one of the rights. Each role is judged once, however many searches meet it. */
export function rightsTest(rights: readonly Right[]): RulesTest {
  const actions = rights.flatMap((right) => actionsOf({ ...right, namespace: "" }));
  return memoized((rules) => rules.some((rule) => allowsForSomeName(rule, actions)));
}

function byName(holdings: readonly Holding[], ask: Ask): Map<string, Holding[]> {
  const index = new Map<string, Holding[]>();
  const actions = actionsOf(ask);
  for (const holding of holdings) {
    for (const rule of holding.rules) {
      if (!allowsForSomeName(rule, actions)) continue;
      for (const name of rule.resourceNames?.length ? rule.resourceNames : [ANY_NAME]) append(index, name, holding);
    }
  }
  return index;
}

function allowsForSomeName(rule: PolicyRule, actions: readonly ResourceAttributes[]): boolean {
  const name = rule.resourceNames?.[0];
  return actions.some((action) => ruleAllows(rule, name ? { ...action, name } : action));
}

function actionsOf(ask: Ask): ResourceAttributes[] {
  return ask.verbs.map((verb) => actionOf(verb, ask, ""));
}

function actionOf(verb: string, { resource: text, audience, namespace }: Ask, name: string): ResourceAttributes {
  const [, resource = "", group = "", subresource = ""] = /^([^./]*)\.?([^/]*)\/?(.*)$/.exec(text) ?? [];
  return resourceAction(verb, audience ?? resource, { group, subresource, namespace, name });
}
