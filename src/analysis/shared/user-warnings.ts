import { NODES_GROUP, nodeNameOf, parseServiceAccountUsername, type UserInfo } from "../../model/users.ts";

/** Where `--as` and `--as-group` most likely do not stand for who was meant. */
export function userWarnings(user: UserInfo): string[] {
  const { username, groups } = user;
  if (nodeNameOf(user) === undefined && nodeNameOf({ username, groups: [NODES_GROUP] }) !== undefined) {
    return [`${username} is a node only with its group: add --as-group ${NODES_GROUP}`];
  }
  if (parseServiceAccountUsername(username)) {
    if (groups.includes("system:serviceaccounts")) return [];
    return ["with --as-group, a service account loses its own groups, such as system:serviceaccounts"];
  }
  if (!/^(system:)?serviceaccounts?:/i.test(username)) return [];
  return [`${JSON.stringify(username)} is a plain user; a service account is system:serviceaccount:NAMESPACE:NAME`];
}
