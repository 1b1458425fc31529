const MOST_CHARACTERS = 4096;
const SHORT = 256;

/** The `Warning` headers of one response, without repeats and bounded in size. */
export function warningHeaders(warnings: ReadonlySet<string>): string[] {
  const all = [...warnings];
  const tooLong = all.reduce((sum, text) => sum + text.length, 0) > MOST_CHARACTERS;
  const headers: string[] = [];
  let left = MOST_CHARACTERS;
  for (const text of tooLong ? all.map((each) => each.slice(0, SHORT)) : all) {
    if (left <= 0) break;
    left -= text.length;
    headers.push(`299 - "${quotable(text)}"`);
  }
  return headers;
}

/** A warning may quote a user's text, which must neither end the header nor steer a terminal. */
function quotable(text: string): string {
  const printable = text.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&");
  return Buffer.from(printable).toString("latin1");
}
