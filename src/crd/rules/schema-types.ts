// The type that a rule sees a value as. What a schema gives no type, such as a field that is only preserved, is hidden.

import { own } from "../../base/json.ts";
import { type CelType, types } from "../../cel/index.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { keyedListType } from "./keyed-lists.ts";
import { stringType } from "./string-types.ts";

const SCALARS = new Map<string | undefined, CelType>([
  ["boolean", types.bool],
  ["integer", types.int],
  ["number", types.double],
]);
const NAMES = { name: types.string, generateName: types.string };

/** Two places of a schema have different object types, even if they have the same fields. */
export class SchemaTypes {
  readonly #types = new Map<OpenApiSchema, CelType | undefined>();
  readonly #root: OpenApiSchema;

  constructor(root: OpenApiSchema) {
    this.#root = root;
    this.#note(root, "object");
  }

  of(schema: OpenApiSchema): CelType | undefined {
    return this.#types.get(schema);
  }

  #note(schema: OpenApiSchema, name: string): CelType | undefined {
    const type = this.#derive(schema, name);
    this.#types.set(schema, type);
    return type;
  }

  #derive(schema: OpenApiSchema, name: string): CelType | undefined {
    const { type, items, additionalProperties } = schema;
    const fields = this.#fields(schema, name);
    const item = items && this.#note(items, `${name}[]`);
    const isMap = typeof additionalProperties === "object";
    const value = isMap ? this.#note(additionalProperties, `${name}.*`) : undefined;
    if (schema["x-kubernetes-int-or-string"]) return types.dyn;
    if (type === "string") return stringType(schema.format);
    if (type === "array") return item && listType(schema, item);
    if (type !== "object") return SCALARS.get(type);
    return isMap ? value && types.map(types.string, value) : types.object(name, fields);
  }

  #fields(schema: OpenApiSchema, name: string): Record<string, CelType> {
    const members = Object.entries(schema.properties ?? {});
    const typed = members.map(([key, member]) => [key, this.#note(member, `${name}.${key.slice(0, 64)}`)] as const);
    const fields = Object.fromEntries(typed.filter(([, type]) => type)) as Record<string, CelType>;
    if (schema !== this.#root && !schema["x-kubernetes-embedded-resource"]) return fields;
    const metadata = (declaresNames(schema) && fields.metadata) || types.object(`${name}.metadata`, NAMES);
    return { ...fields, apiVersion: types.string, kind: types.string, metadata };
  }
}

function listType(schema: OpenApiSchema, item: CelType): CelType {
  const isKeyed = ["set", "map"].includes(schema["x-kubernetes-list-type"] ?? "");
  return isKeyed ? keyedListType(item, schema["x-kubernetes-list-map-keys"]) : types.list(item);
}

/** Only then is a resource's metadata seen as the schema has it. Otherwise it has these two fields alone. */
function declaresNames({ properties }: OpenApiSchema): boolean {
  return Object.keys(NAMES).every((key) => own(own(properties, "metadata")?.properties, key));
}
