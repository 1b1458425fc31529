// From a request to its decoded body. Large YAML takes seconds to read, so another thread does that.
import type { Caller } from "../../../registry/request-context.ts";
import { decodeBody } from "../../../wire/body.ts";
import { type Decoded, utf8Text } from "../../../wire/decoded.ts";
import { type Patch, type PatchType, parsePatch, patchOf } from "../../../wire/patch/patch.ts";
import { asJson } from "../../../wire/yaml.ts";
import { type HttpRequest, header } from "../../transport/http.ts";

export const MOST_INLINE_YAML_BYTES = 4096;
const YAML_TYPE = /^\s*application\/yaml\s*(;|$)/i;

/** A client decides how long its body takes, and may have lost its access by the end. */
export async function receiveBytes(request: HttpRequest, caller: Caller): Promise<Uint8Array> {
  const bytes = await request.body();
  if (!request.isWhole) await caller.confirm();
  return bytes;
}

export function decodeReceived(bytes: Uint8Array, request: HttpRequest, caller: Caller): Decoded | Promise<Decoded> {
  const contentType = header(request, "content-type");
  return bytes.length > MOST_INLINE_YAML_BYTES && YAML_TYPE.test(contentType ?? "")
    ? largeYaml(bytes, caller)
    : decodeBody(bytes, contentType);
}

export async function receivePatch(type: PatchType, request: HttpRequest, caller: Caller): Promise<Patch> {
  const bytes = await receiveBytes(request, caller);
  if (type !== "apply" || bytes.length <= MOST_INLINE_YAML_BYTES) return parsePatch(type, bytes);
  return patchOf(type, await largeYaml(bytes, caller));
}

async function largeYaml(bytes: Uint8Array, caller: Caller): Promise<Decoded> {
  const json = asJson(utf8Text(bytes));
  if (json) return json;
  const { parseOnThread } = await import("./yaml-thread.ts");
  const decoded = await parseOnThread(bytes, caller.user.username);
  await caller.confirm();
  return decoded;
}
