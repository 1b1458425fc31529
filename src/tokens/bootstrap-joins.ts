// Which nodes a bootstrap token has joined, so that revoking one of them can end the token.
import { own } from "../base/json.ts";
import type { Secret } from "../model/types/core.ts";
import { tagOf } from "../pki/issuance.ts";
import { BOOTSTRAP_PREFIX, BOOTSTRAP_TYPE, decodeValue } from "./bootstrap-secret.ts";

const JOINED_NODES = "kubevouch.io/joined-nodes";
const MAX_JOINED_NODES_LENGTH = 128 * 1024;
/** Takes the place of a list that has grown too long. */
const ANY_NODE = "*";

/** The token's id and the tag of its whole text, whether or not it can be used at present. */
export function identifyToken(stored: Secret): { id: string; tag: string } | undefined {
  if (stored.type !== BOOTSTRAP_TYPE) return undefined;
  const id = decodeValue(stored, "token-id");
  if (stored.metadata.name !== BOOTSTRAP_PREFIX + id) return undefined;
  return { id, tag: tagOf(`${id}.${decodeValue(stored, "token-secret")}`) };
}

export function hasJoined({ metadata }: Secret, node: string): boolean {
  const joined = own(metadata.annotations, JOINED_NODES) ?? "";
  return joined === ANY_NODE || `,${joined},`.includes(`,${node},`);
}

export function withJoinedNode(stored: Secret, node: string): Secret {
  const { annotations } = stored.metadata;
  const list = [own(annotations, JOINED_NODES), node].filter(Boolean).join();
  const joined = list.length > MAX_JOINED_NODES_LENGTH ? ANY_NODE : list;
  return { ...stored, metadata: { ...stored.metadata, annotations: { ...annotations, [JOINED_NODES]: joined } } };
}
