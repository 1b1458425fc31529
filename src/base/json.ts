// Handling of untrusted JSON values, in which `__proto__` and `constructor` are ordinary keys.

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if the text is not JSON. The parser's message is dropped, since it may quote a secret. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function own<T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return map !== undefined && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** The value at this path of keys. Undefined if a step is missing or is not an object. */
export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce((parent, key) => (isJsonObject(parent) ? own(parent, key) : undefined), value);
}

export function setOwn<T>(map: Record<string, T>, key: string, value: T): void {
  if (key === "__proto__")
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

export function cloneJson<T>(value: T): T {
  if (Array.isArray(value)) return value.map(cloneJson) as T;
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) setOwn(copy, key, cloneJson(value[key]));
  return copy as T;
}

export function freezeJson<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  for (const member of Object.values(value)) freezeJson(member);
  return Object.freeze(value);
}

/** Deep equality in which key order is irrelevant and an undefined member is an absent one. */
export function equalJson(a: unknown, b: unknown): boolean {
  return a === b || equalMembers(a, b, equalJson);
}

/** Kubernetes' semantic equality: as `equalJson`, and null, an empty list and an empty map all equal an absent value. */
export function equivalent(a: unknown, b: unknown): boolean {
  return a === b || (isEmpty(a) && isEmpty(b)) || equalMembers(a, b, equivalent);
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

function equalMembers(a: unknown, b: unknown, equal: (a: unknown, b: unknown) => boolean): boolean {
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  return (
    Object.keys(a).every((key) => equal(a[key], own(b, key))) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || equal(undefined, b[key]))
  );
}
