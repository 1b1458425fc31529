// What a response says, as data for an event.

import type { Decoded } from "../../../wire/decoded.ts";
import { MOST_BODY_TOKENS, parseYaml } from "../../../wire/yaml.ts";
import { type HttpResponse, isStream, type Stream } from "../../transport/http.ts";
import { MOST_INLINE_YAML_BYTES } from "../body/receive.ts";

const MOST_CHARACTERS = 4 * 2 ** 20;

/** `value` is undefined for a body that is too large. `response` takes the place of the given one. */
export async function readResponse(
  response: HttpResponse,
  username: string,
): Promise<{ response: HttpResponse; value: unknown }> {
  const { body, headers } = response;
  const whole = isStream(body) ? await gathered(body) : body;
  const fits = !isStream(whole) && whole.length <= MOST_CHARACTERS;
  const value = fits ? await parsed(Buffer.from(whole), headers["content-type"], username) : undefined;
  return { response: { ...response, body: whole }, value };
}

async function parsed(bytes: Buffer, contentType: unknown, username: string): Promise<unknown> {
  try {
    return contentType === "application/yaml" ? (await yamlOf(bytes, username)).value : JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** A caller who keeps the thread busy must not be able to keep an answer out of the log. */
async function yamlOf(bytes: Buffer, username: string): Promise<Decoded> {
  const inline = (): Decoded => parseYaml(bytes.toString(), MOST_BODY_TOKENS);
  if (bytes.length <= MOST_INLINE_YAML_BYTES) return inline();
  const { parseOnThread } = await import("../body/yaml-thread.ts");
  return parseOnThread(bytes, username).catch(inline);
}

/** The whole text, or past the bound a stream that gives the same. */
async function gathered(stream: Stream): Promise<string | Stream> {
  const chunks = stream[Symbol.asyncIterator]();
  let start = "";
  while (start.length <= MOST_CHARACTERS) {
    const { done, value } = await chunks.next();
    if (done) return start;
    start += value;
  }
  return resumed(start, chunks);
}

async function* resumed(start: string, rest: AsyncIterator<string>): AsyncIterable<string> {
  yield start;
  yield* { [Symbol.asyncIterator]: () => rest };
}
