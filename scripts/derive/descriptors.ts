// The protobuf descriptors that a Go program embeds.
import { inflateRawSync } from "node:zlib";
import { fromBinary } from "@bufbuild/protobuf";
import { type DescriptorProto, type FileDescriptorProto, FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";

const GZIP_MAGIC = Buffer.from("1f8b0800", "hex");
const GZIP_HEADER_SIZE = 10;

/** By the name of their Go type, `import/path.Name`. */
export function protobufMessages(program: Buffer): Map<string, DescriptorProto> {
  const messages = new Map<string, DescriptorProto>();
  for (let at = program.indexOf(GZIP_MAGIC); at >= 0; at = program.indexOf(GZIP_MAGIC, at + 1)) {
    const file = descriptorAt(program, at);
    const path = file?.name.replace("/generated.proto", "");
    for (const message of file?.messageType ?? []) messages.set(`${path}.${message.name}`, message);
  }
  return messages;
}

function descriptorAt(program: Buffer, at: number): FileDescriptorProto | undefined {
  try {
    return fromBinary(FileDescriptorProtoSchema, inflateRawSync(program.subarray(at + GZIP_HEADER_SIZE)));
  } catch {
    // The same four bytes also occur by chance, and in front of other compressed data.
    return undefined;
  }
}
