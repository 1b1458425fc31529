// Reads a response's body back as data, for an audit event at the level RequestResponse.

import type { Decoded } from "../../../wire/decoded.ts";
import { parseYaml } from "../../../wire/yaml.ts";
import { type HttpResponse, isStream, type Stream } from "../../transport/http.ts";
import { MAX_INLINE_YAML_BYTES } from "../body/receive.ts";

const MAX_RESPONSE_LENGTH = 4 * 2 ** 20;
/** Time and memory follow the number of YAML nodes, and about one of these marks stands before each. */
const NODE_MARK = /[-:]\s|[,[{]/;
const MAX_INLINE_NODES = 250_000;

/** `value` is undefined for a body that is too large. `response` takes the place of the given one. */
export async function readResponse(
  response: HttpResponse,
  username: string,
): Promise<{ response: HttpResponse; value: unknown }> {
  const { body, headers } = response;
  const whole = isStream(body) ? await gather(body) : body;
  const fits = !isStream(whole) && whole.length <= MAX_RESPONSE_LENGTH;
  const value = fits ? await parseResponse(Buffer.from(whole), headers["content-type"], username) : undefined;
  return { response: { ...response, body: whole }, value };
}

async function parseResponse(bytes: Buffer, contentType: unknown, username: string): Promise<unknown> {
  try {
    return contentType === "application/yaml"
      ? (await parseYamlResponse(bytes, username)).value
      : JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** A caller who keeps the thread busy must not be able to keep an answer out of the log. */
async function parseYamlResponse(bytes: Buffer, username: string): Promise<Decoded> {
  if (bytes.length <= MAX_INLINE_YAML_BYTES) return parseYaml(bytes.toString());
  const { parseOnThread } = await import("../body/yaml-thread.ts");
  return parseOnThread(bytes, username).catch((thrown) => {
    const text = bytes.toString();
    if (text.split(NODE_MARK, MAX_INLINE_NODES).length === MAX_INLINE_NODES) throw thrown;
    return parseYaml(text);
  });
}

/** The whole text, or, if that is too long, a stream that yields the same text. */
async function gather(stream: Stream): Promise<string | Stream> {
  const chunks = stream[Symbol.asyncIterator]();
  let start = "";
  while (start.length <= MAX_RESPONSE_LENGTH) {
    const { done, value } = await chunks.next();
    if (done) return start;
    start += value;
  }
  return resume(start, chunks);
}

async function* resume(start: string, rest: AsyncIterator<string>): AsyncIterable<string> {
  yield start;
  yield* { [Symbol.asyncIterator]: () => rest };
}
