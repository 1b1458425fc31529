// What a response says, as data for an event.
import { MOST_BODY_TOKENS, parseYaml } from "../../wire/yaml.ts";
import { type HttpResponse, isStream, type Stream } from "../http.ts";

const MOST_CHARACTERS = 4 * 2 ** 20;

/** `value` is undefined for a body that is too large. `response` takes the place of the given one. */
export async function readResponse(response: HttpResponse): Promise<{ response: HttpResponse; value: unknown }> {
  const { body } = response;
  const whole = isStream(body) ? await gathered(body) : body;
  const fits = !isStream(whole) && whole.length <= MOST_CHARACTERS;
  const value = fits ? parsed(Buffer.from(whole).toString(), response.headers["content-type"]) : undefined;
  return { response: { ...response, body: whole }, value };
}

function parsed(text: string, contentType: unknown): unknown {
  try {
    return contentType === "application/yaml" ? parseYaml(text, MOST_BODY_TOKENS).value : JSON.parse(text);
  } catch {
    return undefined;
  }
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
