// What the readers of request bodies share.
import { StatusError } from "../model/status.ts";

export interface Decoded {
  value: unknown;
  /** The paths of keys that were given more than once. The last value counts. */
  duplicateFields: string[];
  /** What lay below level `MAX_DEPTH + 1` is gone. Whoever keeps a part of the value must `checkDepth` it. */
  isCut?: boolean;
}

/** A 400 for a text that breaks the grammar of its format. */
export class ParseError extends StatusError {
  /** The message without the position. */
  readonly problem: string;
  /** Both numbers count from 1. */
  readonly position: { readonly line: number; readonly column: number } | undefined;

  constructor(format: "JSON" | "YAML", detail: string, position?: ParseError["position"]) {
    const problem = `not valid ${format}: ${detail}`;
    super(400, "BadRequest", position ? `${problem} at line ${position.line}, column ${position.column}` : problem);
    this.problem = problem;
    this.position = position;
  }
}

/** Whatever is decoded can be walked by plain recursion. */
export const MAX_DEPTH = 1000;
/** For a walk along a schema, which takes several stack frames a level. Only recursive types come near it. */
export const MAX_TYPED_DEPTH = 250;

/** Keys and list indexes, from the top of a body. */
export type Path = (string | number)[];

const MAX_NOTED_FIELDS = 100;
/** A repeated path never fills the list but still costs time to format, so formatting has a bound of its own. */
const MAX_FORMATTED_PATHS = 1000;
const MAX_PATH_LENGTH = 500;

const formattedCounts = new WeakMap<string[], number>();

/** As in `spec.containers[0].name`. */
export function formatPath(path: Path): string {
  let text = "";
  for (const step of path) {
    text += typeof step === "number" ? `[${step}]` : `${text && "."}${step.slice(0, MAX_PATH_LENGTH + 1)}`;
    if (text.length > MAX_PATH_LENGTH) return `${text.slice(0, MAX_PATH_LENGTH)}…`;
  }
  return text;
}

export function describePath(path: Path): string {
  return path.length === 0 ? "the body" : formatPath(path);
}

/** Adds a field to a list that is reported to the caller, and so has a bound. */
export function noteField(noted: string[], parent: Path, key: string): void {
  const formatted = formattedCounts.get(noted) ?? 0;
  if (noted.length >= MAX_NOTED_FIELDS || formatted >= MAX_FORMATTED_PATHS) return;
  formattedCounts.set(noted, formatted + 1);
  const text = formatPath([...parent, key]);
  if (!noted.includes(text)) noted.push(text);
}

/** A Content-Type without its parameters, in lower case. */
export function mediaTypeOf(contentType: string): string {
  return contentType.replace(/;.*/s, "").trim().toLowerCase();
}

export function utf8Text(bytes: Uint8Array): string {
  if (bytes.length === 0) return "";
  if (bytes instanceof Buffer) return bytes.toString();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString();
}
