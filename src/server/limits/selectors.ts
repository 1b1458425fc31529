// A query's selectors are parsed before its caller is known, and then tried on every object.
import { badRequest } from "../../model/status.ts";

const LONGEST = 256 * 1024;
const MOST_TERMS = 1000;
const MOST_VALUES = 10_000;

export function checkSelectors(url: string): void {
  if (url.length < MOST_TERMS) return;
  const query = new URLSearchParams(url.slice(url.indexOf("?") + 1));
  check("label", query.get("labelSelector") ?? "", /\([^()]*\)/g);
  check("field", query.get("fieldSelector") ?? "", /\\./gs);
}

/** `withinTerm` finds the parts in which a comma does not end a term. */
function check(sort: string, text: string, withinTerm: RegExp): void {
  if (text.length > LONGEST) throw badRequest(`a ${sort} selector can have ${LONGEST} characters at most`);
  if (hasMorePartsThan(MOST_VALUES, text))
    throw badRequest(`a ${sort} selector can have ${MOST_VALUES} values at most`);
  if (hasMorePartsThan(MOST_TERMS, text.replace(withinTerm, "")))
    throw badRequest(`a ${sort} selector can have ${MOST_TERMS} terms at most`);
}

function hasMorePartsThan(most: number, text: string): boolean {
  return text.split(",", most + 1).length > most;
}
