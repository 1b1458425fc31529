// Reviews as client-go encodes them: in Kubernetes' envelope, and with empty fields written out.
import { parseProtobuf } from "../../dist/wire/protobuf.js";

export const PROTOBUF = "application/vnd.kubernetes.protobuf";

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
const zero = (number) => Buffer.from([number << 3, 0]);
const texts = (...values) => values.map((value, i) => field(i + 1, value ?? ""));

export function field(number, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, ...varint(content.length)]), content]);
}

const EMPTY_METADATA = field(1, ...texts("", "", "", "", "", ""), zero(7), field(8));

const SPEC_AND_STATUS = {
  SubjectAccessReview: ({ user, groups, resourceAttributes: { namespace, verb, resource, name } }) => [
    field(
      2,
      field(1, ...texts(namespace, verb, "", "", resource, "", name)),
      field(3, user),
      ...groups.map((group) => field(4, group)),
      field(6),
    ),
    field(3, zero(1), field(2), field(3), zero(4)),
  ],
  TokenReview: ({ token }) => [field(2, field(1, token)), field(3, zero(1), field(2, ...texts("", "")), field(3))],
};

export const envelope = (apiVersion, kind, ...content) =>
  Buffer.concat([Buffer.from("k8s\0"), field(1, ...texts(apiVersion, kind)), field(2, ...content), field(3), field(4)]);

export const encodeReview = ({ apiVersion, kind, spec }) =>
  envelope(apiVersion, kind, EMPTY_METADATA, ...SPEC_AND_STATUS[kind](spec));

export const decodeAnswer = (type, bytes) => (type === PROTOBUF ? parseProtobuf(bytes) : JSON.parse(bytes));
