// Upstream's OpenAPI, which alone says how server-side apply treats lists and maps, which fields are required, and
// which values an enum has.
import type { GroupVersionKind } from "../../src/model/objects.ts";
import type { ListSchema } from "../../src/model/schema.ts";
import type { Get } from "./discovery.ts";

export interface Definition {
  readonly properties?: Readonly<Record<string, Definition>>;
  readonly required?: readonly string[];
  readonly enum?: readonly string[];
  readonly items?: Definition;
  readonly default?: unknown;
  readonly "x-kubernetes-group-version-kind"?: readonly GroupVersionKind[];
  readonly "x-kubernetes-list-type"?: ListSchema["listType"];
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-map-type"?: "atomic" | "granular";
}

interface Document {
  readonly components: { readonly schemas: Readonly<Record<string, Definition>> };
}

/** By the name of their Go type, `import/path.Name`. */
export async function openApiDefinitions(get: Get, paths: readonly string[]): Promise<Map<string, Definition>> {
  const documents = await Promise.all(paths.map((path) => get<Document>(`/openapi/v3${path}`)));
  const definitions = documents.flatMap(({ components }) => Object.entries(components.schemas));
  return new Map(definitions.map(([name, definition]) => [goName(name), definition]));
}

function goName(name: string): string {
  return name.replace(/^io\.k8s\.(.*)\.(\w+)$/, (_, path, type) => `k8s.io/${path.replaceAll(".", "/")}.${type}`);
}
