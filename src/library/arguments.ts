// Validates the library's arguments at run time, since callers need not use TypeScript. Ignoring a misspelt field would
// answer a different question from theirs.
import type { Question as KubectlQuestion } from "../analysis/shared/question.ts";
import { DEFAULT_KUBE_VERSION, parseKubeVersion } from "../model/kube-version.ts";
import { dnsLabel } from "../model/names.ts";
import { type UserInfo, withImpliedGroups } from "../model/users.ts";
import type { Action, LoadOptions, Question } from "./types.ts";

const SHAPES = {
  "a string that is not empty": (value: unknown): boolean => typeof value === "string" && value !== "",
  "a string": (value: unknown): boolean => value === undefined || typeof value === "string",
  "true or false": (value: unknown): boolean => value === undefined || typeof value === "boolean",
  "an array": (value: unknown): boolean => value === undefined || Array.isArray(value),
  "an array of strings": (value: unknown): boolean =>
    value === undefined || (Array.isArray(value) && value.every((each) => typeof each === "string")),
};
type Shape = keyof typeof SHAPES;
/** The expected shape of each field. These maps are built once, since validation runs for every decision. */
type Fields = ReadonlyMap<string, Shape>;

interface ActionFields {
  readonly ofUrl: Fields;
  readonly ofResource: Fields;
}

const REQUIRED = "a string that is not empty";
const OPTIONS = fieldsOf({
  paths: "an array of strings",
  objects: "an array",
  defaultNamespace: "a string",
  root: "a string",
  kubeVersion: "a string",
  values: "an array of strings",
  set: "an array of strings",
  exclude: "an array of strings",
  raw: "true or false",
  allowRemote: "true or false",
});
/** What only kustomize and Helm use, and what only `paths` do. */
const FOR_TOOLS = ["values", "set", "allowRemote"] as const;
const FOR_PATHS = [...FOR_TOOLS, "exclude", "raw", "root"] as const;
const ACTION = actionFields({});
const QUESTION = actionFields({ user: REQUIRED, groups: "an array of strings" });

export function validateOptions(options: LoadOptions): void {
  validateFields(options, OPTIONS);
  const problem = dnsLabel(options.defaultNamespace ?? "default");
  if (problem) throw new TypeError(`defaultNamespace ${problem}`);
  if (options.kubeVersion !== undefined && !parseKubeVersion(options.kubeVersion))
    throw new TypeError(`kubeVersion must be a version such as "${DEFAULT_KUBE_VERSION}"`);
  const isGiven = (name: (typeof FOR_PATHS)[number]): boolean => [options[name]].flat().some(Boolean);
  const [forPaths, forTools] = [FOR_PATHS.find(isGiven), FOR_TOOLS.find(isGiven)];
  if (forPaths && !options.paths?.length) throw new TypeError(`${forPaths} does nothing without paths`);
  if (forTools && options.raw) throw new TypeError(`${forTools} does nothing with raw`);
}

export function parseQuestion(question: Question): { user: UserInfo; kubectlQuestion: KubectlQuestion } {
  const kubectlQuestion = toKubectlQuestion(question, QUESTION);
  return { kubectlQuestion, user: withImpliedGroups(question.user, question.groups ?? []) };
}

export function parseAction(action: Action): KubectlQuestion {
  return toKubectlQuestion(action, ACTION);
}

function toKubectlQuestion(action: Action, { ofUrl, ofResource }: ActionFields): KubectlQuestion {
  validateFields(action, "path" in Object(action) ? ofUrl : ofResource);
  if ("path" in action) {
    if (!action.path.startsWith("/")) throw new TypeError("path must start with /");
    return { verb: action.verb, target: action.path, namespace: "" };
  }
  const { verb, resource, subresource, name, namespace = "" } = action;
  if (resource.includes("/")) throw new TypeError("resource cannot have a /: give subresource, name or path");
  return { verb, target: name ? `${resource}/${name}` : resource, subresource, namespace };
}

function validateFields(given: unknown, fields: Fields): void {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new TypeError(`give an object, whose fields are ${namesOf(fields)}`);
  for (const key of Object.keys(given))
    if (!fields.has(key))
      throw new TypeError(`unknown field ${JSON.stringify(key)}; the fields are ${namesOf(fields)}`);
  for (const [name, shape] of fields)
    if (!SHAPES[shape]((given as Record<string, unknown>)[name])) throw new TypeError(`${name} must be ${shape}`);
}

function actionFields(asker: Record<string, Shape>): ActionFields {
  const optional = { subresource: "a string", name: "a string", namespace: "a string" } as const;
  return {
    ofUrl: fieldsOf({ ...asker, verb: REQUIRED, path: REQUIRED }),
    ofResource: fieldsOf({ ...asker, verb: REQUIRED, resource: REQUIRED, ...optional }),
  };
}

function fieldsOf(shapes: Record<string, Shape>): Fields {
  return new Map(Object.entries(shapes));
}

function namesOf(fields: Fields): string {
  return [...fields.keys()].join(", ");
}
