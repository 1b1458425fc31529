// Nearly all manifests are plain maps, lists and scalars, which js-yaml reads four times as fast as the full reader.
// It cannot report duplicate keys or bound aliases, so whatever is unusual, or wrong, is left to the full reader.
import { createRequire } from "node:module";
import type { LoadOptions } from "js-yaml";
import { plainScalar } from "../../wire/yaml-scalars.ts";

/** Signs of what the two readers treat differently. Text that only looks so costs time and nothing else. */
const UNUSUAL = [
  /[\]}] *:|[{,]\s*[{[]|(?:^|[\s,[{])\?/, // a key that is a list or a map, as in a template
  /(?:^|[\s,[{])(?:null|~)?:/i, // a key that is null
  /(?:^|[\s,[{])[&!]|<<|^%/m, // an anchor, a tag, a merge or a directive
  /^ *- *$/m, // an item that starts on the next line
  /\\u|\t/i, // an escape that may be half of a pair, or a tab
];

let read: ((text: string) => unknown) | undefined;

/**
 * What `parseYaml` would give, or undefined where only that can say. Like Kubernetes, and unlike `parseYaml`, it takes
 * an under-indented line inside quotes or brackets, and a comment with no space before it.
 */
export function parsePlainYaml(text: string): unknown {
  if (UNUSUAL.some((sign) => sign.test(text))) return undefined;
  read ??= reader();
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

function reader(): (text: string) => unknown {
  const { FAILSAFE_SCHEMA, load, Type }: typeof import("js-yaml") = createRequire(import.meta.url)("js-yaml");
  const unquoted = new Type("unquoted", { kind: "scalar", construct: scalarOf });
  const options: LoadOptions = { schema: FAILSAFE_SCHEMA.extend({ implicit: [unquoted] }) };
  return (text) => load(text, options);
}

function scalarOf(text: string): unknown {
  const value = plainScalar(text);
  if (Number.isNaN(value)) throw new Error("not a finite number");
  return value;
}
