// The stages that turn a body's bytes into an object or a patch, and the weight that says on which thread they run.

import type { Stage } from "../../../registry/request-context.ts";
import { type Body, decodeObject, type FieldValidation } from "../../../registry/write/decode.ts";
import { LazyJson, type LazyObject } from "../../../registry/write/lazy.ts";
import { withDefaults } from "../../../registry/write/steps.ts";
import { decodeBody } from "../../../wire/body.ts";
import { utf8Text } from "../../../wire/decoded.ts";
import { checkDepth } from "../../../wire/patch/bounds.ts";
import { movesValues, type PatchType, parsePatch } from "../../../wire/patch/patch.ts";
import { HEAVY, weighJson, weighProtobuf, weighYaml } from "../../../wire/weight.ts";
import { asJson } from "../../../wire/yaml.ts";

export interface RawBody {
  readonly bytes: Uint8Array;
  readonly contentType: string | undefined;
  readonly weight: number;
}

export interface ParsedPatch extends Pick<Body, "duplicateFields"> {
  readonly patch: LazyJson;
  readonly movesValues: boolean;
}

export const PROTOBUF_TYPE = /^\s*application\/vnd\.kubernetes\.protobuf/i;
const YAML_TYPE = /^\s*application\/(apply-patch\+)?yaml/i;

export function weighBody(bytes: Uint8Array, contentType = ""): number {
  if (contentType === "application/json") return weighJson(utf8Text(bytes));
  if (PROTOBUF_TYPE.test(contentType)) return weighProtobuf(bytes);
  const text = utf8Text(bytes);
  const weight = weighJson(text);
  if (weight >= HEAVY || !YAML_TYPE.test(contentType)) return weight;
  // An apply is mostly sent as JSON, and only a parse can tell.
  const asYaml = weighYaml(text);
  return text.startsWith('{"') && (asYaml < HEAVY || asJson(text)) ? weight : asYaml;
}

export const DECODE_OBJECT: Stage<{ body: RawBody; fieldValidation: FieldValidation }, { sent: LazyObject }> = {
  name: "decode an object",
  run(ctx, { body, fieldValidation }) {
    const { value, duplicateFields, isCut } = decodeBody(body.bytes, body.contentType);
    const sent = decodeObject(ctx, { value, duplicateFields, fieldValidation });
    if (isCut) checkDepth(sent);
    return { sent: withDefaults(ctx, sent, inheritedWeight(body)) };
  },
};

export const DECODE_PATCH: Stage<{ body: RawBody; type: PatchType }, ParsedPatch> = {
  name: "decode a patch",
  run(_, { body, type }) {
    const patch = parsePatch(type, body.bytes);
    // Each copy can double the object.
    const copies = patch.type === "json" ? patch.value.filter(({ op }) => op === "copy").length : 0;
    return {
      patch: new LazyJson(patch.value, copies > 1 ? HEAVY : inheritedWeight(body)),
      duplicateFields: patch.duplicateFields,
      movesValues: patch.type !== "apply" && movesValues(patch),
    };
  },
};

/** What a heavy body decodes to may be light, as YAML often is. The worker weighs it anew. */
function inheritedWeight({ weight }: RawBody): number {
  return weight < HEAVY ? weight : 0;
}
