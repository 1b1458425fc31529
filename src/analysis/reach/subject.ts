// The ways to name whose reach is asked for.
import { UsageError } from "../../base/usage-error.ts";
import { NODES_GROUP, nodeNameOf, parseServiceAccountUsername, serviceAccountUsername } from "../../model/users.ts";
import type { Subject } from "../shared/subjects.ts";

const FORMS = "node/NAME, sa/NAMESPACE/NAME, user/NAME, group/NAME or a full user name";

export function parseSubject(text: string): Subject {
  const [, kind = "user", name = text] = /^(node|sa|serviceaccount|user|group)s?\/(.*)$/is.exec(text) ?? [];
  const holder = name === "" ? undefined : holderNamed(kind.toLowerCase(), name);
  // A misspelt kind must not pass for a user who reaches nothing.
  if (holder && (name !== text || !/^[a-z-]*\//i.test(text))) return holder;
  throw new UsageError(`${JSON.stringify(text)} is no subject: give ${FORMS}`);
}

function holderNamed(kind: string, name: string): Subject | undefined {
  if (kind === "group") return { kind: "Group", name };
  if (kind === "node") return name.includes("/") ? undefined : { kind: "Node", name };
  if (kind === "user") return userNamed(name);
  const [, namespace = "", account = ""] = /^([^/:]*)[/:](.*)$/s.exec(name) ?? [];
  return userNamed(serviceAccountUsername(namespace, account));
}

function userNamed(username: string): Subject | undefined {
  const node = nodeNameOf({ username, groups: [NODES_GROUP] });
  if (node !== undefined) return node ? { kind: "Node", name: node } : undefined;
  if (!username.startsWith("system:serviceaccount:")) return { kind: "User", name: username };
  const account = parseServiceAccountUsername(username);
  return account && { kind: "ServiceAccount", ...account };
}
