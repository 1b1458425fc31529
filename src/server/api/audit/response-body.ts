// Reads a response's body back as data, for an audit event at the level RequestResponse.

import { pauseIfDue } from "../../../registry/write/stage.ts";
import { HEAVY, weighJson } from "../../../wire/weight.ts";
import { parseYaml } from "../../../wire/yaml.ts";
import { type Chunk, type HttpResponse, isStream, type Stream } from "../../transport/http.ts";
import { decodeOnThread } from "../workers/workers.ts";

const MAX_RESPONSE_LENGTH = 4 * 2 ** 20;
/** Time and memory follow the number of YAML nodes, and about one of these marks stands before each. */
const NODE_MARK = /[-:]\s|[,[{]/;
const MAX_INLINE_YAML_BYTES = 4096;
const MAX_INLINE_NODES = 250_000;

/**
 * `value` is undefined for a body that is too large, and for heavy JSON that `take` accepts as it is. `response` takes
 * the place of the given one.
 */
export async function readResponse(
  given: HttpResponse,
  username: string,
  take: (json: string) => boolean,
): Promise<{ response: HttpResponse; value?: unknown; isTaken?: boolean }> {
  const body = isStream(given.body) ? await gather(given.body) : given.body;
  const response = { ...given, body };
  if (isStream(body) || body.length > MAX_RESPONSE_LENGTH) return { response };
  const bytes = Buffer.from(body);
  const contentType = given.headers["content-type"];
  const text = bytes.toString().trimEnd();
  const weight = weighJson(text);
  await pauseIfDue({ quotaKey: username }, weight);
  if (weight >= HEAVY && contentType === "application/json" && take(text)) return { response, isTaken: true };
  const value = await parseResponse(bytes, contentType, username);
  await pauseIfDue({ quotaKey: username }, weight);
  return { response, value };
}

async function parseResponse(bytes: Buffer, contentType: unknown, username: string): Promise<unknown> {
  try {
    return contentType === "application/yaml" ? await parseYamlResponse(bytes, username) : JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** A caller who keeps the thread busy must not be able to keep an answer out of the log. */
async function parseYamlResponse(bytes: Buffer, username: string): Promise<unknown> {
  if (bytes.length <= MAX_INLINE_YAML_BYTES) return parseYaml(bytes.toString()).value;
  try {
    return (await decodeOnThread({ bytes, contentType: "application/yaml" }, username)).value.value;
  } catch (thrown) {
    const text = bytes.toString();
    if (text.split(NODE_MARK, MAX_INLINE_NODES).length === MAX_INLINE_NODES) throw thrown;
    return parseYaml(text).value;
  }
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

async function* resume(start: string, rest: AsyncIterator<Chunk>): Stream {
  yield start;
  yield* { [Symbol.asyncIterator]: () => rest };
}
