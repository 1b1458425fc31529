// `authorizer`: builds an access question step by step, and asks it.

import { messageOf } from "../../base/usage-error.ts";
import { type Attributes, type ResourceAttributes, resourceAction } from "../../model/attributes.ts";
import { dnsLabel, dnsSubdomain } from "../../model/names.ts";
import { parseFieldSelector, parseLabelSelector } from "../../model/selector-syntax.ts";
import type { Requirement } from "../../model/selectors.ts";
import { serviceAccountGroups, serviceAccountUsername, type UserInfo } from "../../model/users.ts";
import type { Budget } from "../budget.ts";
import { fail, Suspension } from "../errors.ts";
import { type CelType, namedType, types } from "../types.ts";
import { Wrapped } from "../values.ts";
import { type Overload, overload } from "./overload.ts";

export interface AuthorizerAnswer {
  readonly allowed: boolean;
  /** The expression can show these two to the caller. */
  readonly reason?: string | undefined;
  readonly error?: string | undefined;
}

type Authorize = (user: UserInfo, action: Attributes) => AuthorizerAnswer | Promise<AuthorizerAnswer>;

interface Question {
  readonly authorize: Authorize;
  readonly answers: Map<string, AuthorizerAnswer>;
  readonly user: UserInfo;
  readonly action: Attributes;
}

/** As upstream, which leaves room for two checks in an expression. */
const CHECK_COST = 350_000;

const { bool, string } = types;
const step = (name: string): CelType<Wrapped<Question>> => namedType(`kubernetes.authorization.${name}`);
const [authorizer, pathCheck] = [step("Authorizer"), step("PathCheck")];
const [groupCheck, resourceCheck] = [step("GroupCheck"), step("ResourceCheck")];
const decision = namedType<Wrapped<AuthorizerAnswer>>("kubernetes.authorization.Decision");

/** Spread these into the variables of an expression that may use the authorizer. */
export const AUTHORIZER_VARIABLES: Readonly<Record<string, CelType>> = {
  authorizer,
  "authorizer.requestResource": resourceCheck,
};

/** Spread these into the bindings. They ask each question once, so make them anew for each request. */
export function authorizerBindings(
  user: UserInfo,
  request: Pick<ResourceAttributes, "group" | "resource" | "subresource" | "namespace" | "name">,
  authorize: Authorize,
): Record<string, unknown> {
  const { group, resource, subresource, namespace, name } = request;
  const action = resourceAction("", resource, { group, version: "*", subresource, namespace, name });
  const question = { authorize, answers: new Map(), user, action };
  return { authorizer: wrap(authorizer, question), "authorizer.requestResource": wrap(resourceCheck, question) };
}

/** NaN makes it equal to nothing. */
function wrap<T>(type: CelType<Wrapped<T>>, content: T): Wrapped<T> {
  return new Wrapped(type.name, Number.NaN, content);
}

function answer({ authorize, answers, user, action }: Question, budget: Budget): AuthorizerAnswer {
  budget.spend(CHECK_COST);
  const key = JSON.stringify([user, action]);
  const answered = answers.get(key) ?? authorize(user, action);
  if (answered instanceof Promise) {
    const settled = answered.catch((thrown) => ({ allowed: false, error: messageOf(thrown) }));
    throw new Suspension(settled.then((late) => answers.set(key, late)));
  }
  answers.set(key, answered);
  return answered;
}

function serviceAccount(namespace: string, name: string): UserInfo {
  if (dnsLabel(namespace) || dnsSubdomain(name)) fail("serviceAccount() needs a valid namespace and name");
  return { username: serviceAccountUsername(namespace, name), groups: serviceAccountGroups(namespace) };
}

/** A selector that does not parse narrows nothing, so the wider question is asked. */
function requirements(parse: (text: string) => Requirement[], text: string): Requirement[] {
  try {
    return parse(text);
  } catch {
    return [];
  }
}

function narrowing(name: string, from: CelType<Wrapped<Question>>, change: (text: string) => object): Overload {
  return overload(name, [from, string], resourceCheck, ([{ content }, text], budget) => {
    budget.spend(5 + text.length);
    return wrap(resourceCheck, { ...content, action: { ...content.action, ...change(text) } });
  });
}

function filled(text: string, what: string): string {
  return text.trim() === "" ? fail(`the ${what} must not be empty`) : text;
}

export const AUTHORIZER: Overload[] = [
  overload(".path", [authorizer, string], pathCheck, ([{ content }, path]) =>
    wrap(pathCheck, { ...content, action: { verb: "", path: filled(path, "path") } }),
  ),
  overload(".group", [authorizer, string], groupCheck, ([{ content }, group]) =>
    wrap(groupCheck, { ...content, action: resourceAction("", "", { group, version: "*" }) }),
  ),
  overload(".serviceAccount", [authorizer, string, string], authorizer, ([{ content }, namespace, name]) =>
    wrap(authorizer, { ...content, user: serviceAccount(namespace, name) }),
  ),
  narrowing(".resource", groupCheck, (resource) => ({ resource: filled(resource, "resource") })),
  narrowing(".subresource", resourceCheck, (subresource) => ({ subresource })),
  narrowing(".namespace", resourceCheck, (namespace) => ({ namespace })),
  narrowing(".name", resourceCheck, (name) => ({ name })),
  narrowing(".fieldSelector", resourceCheck, (text) => ({ fieldSelector: requirements(parseFieldSelector, text) })),
  narrowing(".labelSelector", resourceCheck, (text) => ({ labelSelector: requirements(parseLabelSelector, text) })),
  ...[pathCheck, resourceCheck].map((check) =>
    overload(".check", [check, string], decision, ([{ content }, verb], budget) =>
      wrap(decision, answer({ ...content, action: { ...content.action, verb } }, budget)),
    ),
  ),
  overload(".allowed", [decision], bool, ([{ content }]) => content.allowed),
  overload(".reason", [decision], string, ([{ content }]) => content.reason ?? ""),
  overload(".errored", [decision], bool, ([{ content }]) => content.error !== undefined),
  overload(".error", [decision], string, ([{ content }]) => content.error ?? ""),
];
