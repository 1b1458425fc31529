// The patterns of a rules file. `*` stands for any text and nothing else is special, since a user's or a group's name
// may hold any character.
import { AUTHENTICATED, NODES_GROUP, nodeNameOf, SERVICE_ACCOUNTS_GROUP, UNAUTHENTICATED } from "../../model/users.ts";
import { parseSubject, type Subject, subjectArgument, userOf } from "../shared/subjects.ts";

/** A name that only a star matches. */
const ANY = "\0";

export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether Kubernetes itself decides who is in the group, so that its members are known. */
export function isImpliedGroup({ kind, name }: Subject): boolean {
  const fixed = [AUTHENTICATED, UNAUTHENTICATED, NODES_GROUP, SERVICE_ACCOUNTS_GROUP];
  return kind === "Group" && (fixed.includes(name) || name.startsWith(`${SERVICE_ACCOUNTS_GROUP}:`));
}

/**
 * Returns a test of whether an exception's subject covers a subject. A group that is named in full covers its known
 * members, and a pattern that matches all the members of a group covers the group. Throws a UsageError for text that
 * names no subject.
 */
export function subjectMatcher(text: string): (subject: Subject) => boolean {
  if (!text.includes("*")) {
    const named = parseSubject(text);
    const wanted = subjectArgument(named);
    return (subject) =>
      spellingsOf(subject).includes(wanted) || (isImpliedGroup(named) && groupsOf(subject).includes(named.name));
  }
  const pattern = normalizePattern(text);
  return (subject) => [...spellingsOf(subject), ...anyMemberOf(subject)].some((each) => matchesPattern(pattern, each));
}

/** The groups that the subject, or every member of it, is in. */
export function groupsOf(subject: Subject): readonly string[] {
  const { groups } = userOf(subject);
  const isOfNamespace = subject.kind === "Group" && subject.name.startsWith(`${SERVICE_ACCOUNTS_GROUP}:`);
  return isOfNamespace ? [...groups, SERVICE_ACCOUNTS_GROUP] : groups;
}

/** A binding can name a node by its user name, which an exception can only spell as that node. */
function spellingsOf(subject: Subject): string[] {
  const node = subject.kind === "User" && nodeNameOf({ username: subject.name, groups: [NODES_GROUP] });
  return node ? [subjectArgument(subject), `node/${node}`] : [subjectArgument(subject)];
}

function anyMemberOf({ kind, name }: Subject): string[] {
  if (kind !== "Group") return [];
  if (name === NODES_GROUP) return [`node/${ANY}`];
  if (name === SERVICE_ACCOUNTS_GROUP) return [`sa/${ANY}/${ANY}`];
  const prefix = `${SERVICE_ACCOUNTS_GROUP}:`;
  return name.startsWith(prefix) ? [`sa/${name.slice(prefix.length)}/${ANY}`] : [];
}

/** Brings the spellings that `parseSubject` takes into that of `subjectArgument`. */
function normalizePattern(text: string): string {
  const [, written = "user", name = text] = /^(node|sa|serviceaccount|user|group)s?\/(.*)$/is.exec(text) ?? [];
  const kind = written.toLowerCase();
  if (kind === "group" || kind === "node") return `${kind}/${name}`;
  if (kind !== "user") return `sa/${name.replace(":", "/")}`;
  const [, prefix, rest = ""] = /^system:(node|serviceaccount):(.*)$/s.exec(name) ?? [];
  return prefix ? normalizePattern(`${prefix}/${rest}`) : `user/${name}`;
}
