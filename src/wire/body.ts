// Decodes a request body by its content type.
// Upstream: k8s.io/apimachinery/pkg/runtime/serializer/codec_factory.go.
import { unsupportedMediaType } from "../model/status.ts";
import { type Decoded, mediaTypeOf, utf8Text } from "./decoded.ts";
import { parseJsonBody } from "./json.ts";
import { parseProtobuf } from "./protobuf.ts";
import { parseYaml } from "./yaml.ts";

const JSON_TYPE = "application/json";
const READERS = new Map<string, (bytes: Uint8Array) => Decoded>([
  [JSON_TYPE, (bytes) => parseJsonBody(utf8Text(bytes))],
  ["application/yaml", (bytes) => parseYaml(utf8Text(bytes))],
  ["application/vnd.kubernetes.protobuf", (bytes) => ({ value: parseProtobuf(bytes), duplicateFields: [] })],
]);

/** A body with no content type is JSON. The value is not yet checked against a schema. Throws a 400 or a 415. */
export function decodeBody(bytes: Uint8Array, contentType: string | undefined): Decoded {
  const type = contentType || JSON_TYPE;
  const read = READERS.get(type) ?? READERS.get(mediaTypeOf(type));
  if (read) return read(bytes);
  const accepted = [...READERS.keys()].join(", ");
  throw unsupportedMediaType(
    `cannot read a body of type ${JSON.stringify(type.slice(0, 100))}: send one of ${accepted}`,
  );
}
