// Callers need not use TypeScript. A misspelt field that was passed over would answer another question than theirs.
import type { Question as Words } from "../analysis/question.ts";
import { dnsLabel } from "../model/names.ts";
import { type UserInfo, withImpliedGroups } from "../model/users.ts";
import type { Action, LoadOptions, Question } from "./types.ts";

const SHAPES = {
  "a string that is not empty": (value: unknown): boolean => typeof value === "string" && value !== "",
  "a string": (value: unknown): boolean => value === undefined || typeof value === "string",
  "an array": (value: unknown): boolean => value === undefined || Array.isArray(value),
  "an array of strings": (value: unknown): boolean =>
    value === undefined || (Array.isArray(value) && value.every((each) => typeof each === "string")),
};
type Fields = Readonly<Record<string, keyof typeof SHAPES>>;

const OPTIONS: Fields = { paths: "an array of strings", objects: "an array", defaultNamespace: "a string" };
const ASKER: Fields = { user: "a string that is not empty", groups: "an array of strings" };
const OF_URL: Fields = { verb: "a string that is not empty", path: "a string that is not empty" };
const OF_RESOURCE: Fields = {
  verb: "a string that is not empty",
  resource: "a string that is not empty",
  subresource: "a string",
  name: "a string",
  namespace: "a string",
};

export function checkOptions(options: LoadOptions): void {
  check(options, OPTIONS);
  const problem = dnsLabel(options.defaultNamespace ?? "default");
  if (problem) throw new TypeError(`defaultNamespace ${problem}`);
}

export function readAsked(question: Question): { user: UserInfo; words: Words } {
  const words = readAction(question, ASKER);
  return { words, user: withImpliedGroups(question.user, question.groups ?? []) };
}

export function readAction(action: Action, further: Fields = {}): Words {
  check(action, { ...further, ...("path" in Object(action) ? OF_URL : OF_RESOURCE) });
  if ("path" in action) {
    if (!action.path.startsWith("/")) throw new TypeError("path must start with /");
    return { verb: action.verb, target: action.path, namespace: "" };
  }
  const { verb, resource, subresource, name, namespace = "" } = action;
  if (resource.includes("/")) throw new TypeError("resource cannot have a /: give subresource, name or path");
  return { verb, target: name ? `${resource}/${name}` : resource, subresource, namespace };
}

function check(given: unknown, fields: Fields): void {
  const known = (): string => Object.keys(fields).join(", ");
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new TypeError(`give an object, whose fields are ${known()}`);
  const unknown = Object.keys(given).find((key) => !Object.hasOwn(fields, key));
  if (unknown !== undefined) throw new TypeError(`unknown field ${JSON.stringify(unknown)}; the fields are ${known()}`);
  for (const [name, shape] of Object.entries(fields))
    if (!SHAPES[shape](Reflect.get(given, name))) throw new TypeError(`${name} must be ${shape}`);
}
