// YAML as Kubernetes reads it: for request bodies, manifests, configuration files and kubeconfigs alike.
// Upstream: sigs.k8s.io/yaml/yaml.go.
import { StatusError } from "../model/status.ts";
import type { Decoded } from "./decoded.ts";
import { parseJson } from "./json.ts";
import { parseStructure, UNICODE_BREAKS } from "./yaml-events.ts";
import { type OnStart, yamlValue } from "./yaml-value.ts";

export { toYaml, toYamlLine } from "./yaml-text.ts";

export interface YamlDocument extends Decoded {
  /** The line of the first content after the document's end, which Kubernetes passes over in silence. */
  readonly ignoredLine: number | undefined;
}

/** Reads the first document, as upstream does. Throws a `ParseError` with a position. */
export function parseYaml(text: string): Decoded {
  return asJson(text) ?? yamlValue(parseStructure(text));
}

/** The same for a caller that needs lines, or must know that nothing follows the document. */
export function parseYamlDocument(text: string, onStart?: OnStart): YamlDocument {
  const structure = parseStructure(text);
  return { ...yamlValue(structure, onStart), ignoredLine: structure.ignoredLine };
}

/**
 * kubectl and helm send their apply patches as JSON, which is far quicker to read as such. Undefined if the text is
 * not JSON, or means something else as YAML.
 */
export function asJson(text: string): Decoded | undefined {
  try {
    return text.startsWith('{"') && text.search(UNICODE_BREAKS) < 0 ? parseJson(text) : undefined;
  } catch (error) {
    if (error instanceof StatusError) return undefined;
    throw error;
  }
}
