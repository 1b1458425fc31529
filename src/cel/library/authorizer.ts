// The `authorizer` library: builds an authorization check step by step, and runs it.
// Upstream: k8s.io/apiserver/pkg/cel/library/authz.go.

import { messageOf } from "../../base/usage-error.ts";
import { type Attributes, type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { dnsLabel, dnsSubdomain } from "../../model/names.ts";
import { parseFieldSelector, parseLabelSelector } from "../../model/selector-syntax.ts";
import type { Requirement } from "../../model/selectors.ts";
import { serviceAccountGroups, serviceAccountUsername, type UserInfo } from "../../model/users.ts";
import type { Budget } from "../budget.ts";
import { fail, Suspension } from "../errors.ts";
import { type CelType, namedType, types } from "../types.ts";
import { Wrapped } from "../values.ts";
import { type Overload, overload } from "./overload.ts";

export interface AuthorizerDecision {
  readonly allowed: boolean;
  /** An expression can show the reason and the error to the caller. */
  readonly reason?: string | undefined;
  readonly error?: string | undefined;
}

type Authorize = (user: UserInfo, attributes: Attributes) => AuthorizerDecision | Promise<AuthorizerDecision>;

interface Check {
  readonly authorize: Authorize;
  readonly decisions: Map<string, AuthorizerDecision>;
  readonly user: UserInfo;
  readonly attributes: Attributes;
}

/** Upstream's cost, which allows two checks in one expression. */
const CHECK_COST = 350_000;

const { bool, string } = types;
const checkType = (name: string): CelType<Wrapped<Check>> => namedType(`kubernetes.authorization.${name}`);
const [authorizer, pathCheck] = [checkType("Authorizer"), checkType("PathCheck")];
const [groupCheck, resourceCheck] = [checkType("GroupCheck"), checkType("ResourceCheck")];
const decision = namedType<Wrapped<AuthorizerDecision>>("kubernetes.authorization.Decision");

/** Spread these into the variables of an expression that may use the authorizer. */
export const AUTHORIZER_VARIABLES: Readonly<Record<string, CelType>> = {
  authorizer,
  "authorizer.requestResource": resourceCheck,
};

/** Spread the result into the bindings. It caches each decision, so build it anew for each request. */
export function authorizerBindings(
  user: UserInfo,
  request: Pick<ResourceAttributes, "group" | "resource" | "subresource" | "namespace" | "name">,
  authorize: Authorize,
): Record<string, unknown> {
  const { group, resource, subresource, namespace, name } = request;
  const attributes = resourceAttributesFor("", resource, { group, version: "*", subresource, namespace, name });
  const check = { authorize, decisions: new Map(), user, attributes };
  return { authorizer: wrap(authorizer, check), "authorizer.requestResource": wrap(resourceCheck, check) };
}

/** With NaN as its identity, the value is equal to nothing. */
function wrap<T>(type: CelType<Wrapped<T>>, content: T): Wrapped<T> {
  return new Wrapped(type.name, Number.NaN, content);
}

function runCheck({ authorize, decisions, user, attributes }: Check, budget: Budget): AuthorizerDecision {
  budget.spend(CHECK_COST);
  const key = JSON.stringify([user, attributes]);
  const result = decisions.get(key) ?? authorize(user, attributes);
  if (result instanceof Promise) {
    const settled = result.catch((thrown) => ({ allowed: false, error: messageOf(thrown) }));
    throw new Suspension(settled.then((late) => decisions.set(key, late)));
  }
  decisions.set(key, result);
  return result;
}

function serviceAccount(namespace: string, name: string): UserInfo {
  if (dnsLabel(namespace) || dnsSubdomain(name)) fail("serviceAccount() needs a valid namespace and name");
  return { username: serviceAccountUsername(namespace, name), groups: serviceAccountGroups(namespace) };
}

/** A selector that does not parse is dropped, so the check is for the broader permission. */
function parseOrDrop(parse: (text: string) => Requirement[], text: string): Requirement[] {
  try {
    return parse(text);
  } catch {
    return [];
  }
}

function builderMethod(name: string, from: CelType<Wrapped<Check>>, change: (text: string) => object): Overload {
  return overload(name, [from, string], resourceCheck, ([{ content }, text], budget) => {
    budget.spend(5 + text.length);
    return wrap(resourceCheck, { ...content, attributes: { ...content.attributes, ...change(text) } });
  });
}

function requireNonEmpty(text: string, what: string): string {
  return text.trim() === "" ? fail(`the ${what} must not be empty`) : text;
}

export const AUTHORIZER: Overload[] = [
  overload(".path", [authorizer, string], pathCheck, ([{ content }, path]) =>
    wrap(pathCheck, { ...content, attributes: { verb: "", path: requireNonEmpty(path, "path") } }),
  ),
  overload(".group", [authorizer, string], groupCheck, ([{ content }, group]) =>
    wrap(groupCheck, { ...content, attributes: resourceAttributesFor("", "", { group, version: "*" }) }),
  ),
  overload(".serviceAccount", [authorizer, string, string], authorizer, ([{ content }, namespace, name]) =>
    wrap(authorizer, { ...content, user: serviceAccount(namespace, name) }),
  ),
  builderMethod(".resource", groupCheck, (resource) => ({ resource: requireNonEmpty(resource, "resource") })),
  builderMethod(".subresource", resourceCheck, (subresource) => ({ subresource })),
  builderMethod(".namespace", resourceCheck, (namespace) => ({ namespace })),
  builderMethod(".name", resourceCheck, (name) => ({ name })),
  builderMethod(".fieldSelector", resourceCheck, (text) => ({ fieldSelector: parseOrDrop(parseFieldSelector, text) })),
  builderMethod(".labelSelector", resourceCheck, (text) => ({ labelSelector: parseOrDrop(parseLabelSelector, text) })),
  ...[pathCheck, resourceCheck].map((check) =>
    overload(".check", [check, string], decision, ([{ content }, verb], budget) =>
      wrap(decision, runCheck({ ...content, attributes: { ...content.attributes, verb } }, budget)),
    ),
  ),
  overload(".allowed", [decision], bool, ([{ content }]) => content.allowed),
  overload(".reason", [decision], string, ([{ content }]) => content.reason ?? ""),
  overload(".errored", [decision], bool, ([{ content }]) => content.error !== undefined),
  overload(".error", [decision], string, ([{ content }]) => content.error ?? ""),
];
