import type { UserInfo } from "../model/users.ts";

/** A user as reviews and audit events show one: without its empty fields. */
export function userJson({ username, uid, groups, extra }: UserInfo): Partial<UserInfo> {
  return {
    username: username || undefined,
    uid: uid || undefined,
    groups: groups.length > 0 ? groups : undefined,
    extra: extra && Object.keys(extra).length > 0 ? extra : undefined,
  };
}
