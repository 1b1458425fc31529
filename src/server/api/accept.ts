// Parses the Accept header.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/negotiation/negotiate.go.

export interface MediaRange {
  /** In lower case. Either half may be a star. */
  readonly type: string;
  readonly parameters: ReadonlyMap<string, string>;
}

/** The longest that a real client sends has about 300 characters. */
const MAX_LENGTH = 4096;

/** The choices of an Accept header, the most wanted first. */
export function parseAccept(accept: string | undefined): MediaRange[] {
  const ranges = (accept || "*/*").slice(0, MAX_LENGTH).split(",").map(parseRange);
  return ranges
    .filter((range) => quality(range) > 0)
    .sort((a, b) => quality(b) - quality(a) || wildcards(a) - wildcards(b));
}

export function matchesMediaType({ type }: MediaRange, offered: string): boolean {
  return type === offered || type === "*/*" || (type.endsWith("/*") && offered.startsWith(type.slice(0, -1)));
}

function parseRange(text: string): MediaRange {
  const [type = "", ...parameters] = text.split(";");
  const pairs = parameters.map((parameter): [string, string] => {
    const [name = "", value = ""] = parameter.split("=");
    return [name.trim(), value.trim()];
  });
  return { type: type.trim().toLowerCase(), parameters: new Map(pairs) };
}

function quality({ parameters }: MediaRange): number {
  return Number(parameters.get("q") ?? 1);
}

function wildcards({ type }: MediaRange): number {
  return type.split("*").length;
}
