// Authorizers see a query's selectors, so a small one is parsed before its caller is known. A large one must wait.
import { badRequest, type StatusError } from "../../../model/status.ts";

const LONGEST = 256 * 1024;
const MOST_TERMS = 1000;
const MOST_VALUES = 10_000;

export function hasLargeSelector(url: string): boolean {
  if (url.length < MOST_TERMS) return false;
  const query = new URLSearchParams(url.slice(url.indexOf("?") + 1));
  return isLarge(query.get("labelSelector") ?? "", /\([^()]*\)/g) || isLarge(query.get("fieldSelector") ?? "", /\\./gs);
}

export function anonymousSelectorRefusal(): StatusError {
  const most = `${LONGEST} characters, ${MOST_TERMS} terms and ${MOST_VALUES} values`;
  return badRequest(`without credentials, a selector can have ${most} at most`);
}

/** `withinTerm` finds the parts in which a comma does not end a term. */
function isLarge(text: string, withinTerm: RegExp): boolean {
  if (text.length > LONGEST || hasMorePartsThan(MOST_VALUES, text)) return true;
  return hasMorePartsThan(MOST_TERMS, text.replace(withinTerm, ""));
}

function hasMorePartsThan(most: number, text: string): boolean {
  return text.split(",", most + 1).length > most;
}
