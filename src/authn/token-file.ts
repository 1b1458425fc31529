// Authenticates the static tokens of --token-auth-file.
// Upstream: k8s.io/apiserver/pkg/authentication/token/tokenfile/tokenfile.go.
import type { Log } from "../base/log.ts";
import type { UserInfo } from "../model/users.ts";
import { hashToken } from "../tokens/signed-tokens.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "./authenticator.ts";
import { isHeading, likelyMistakes, readRows } from "./token-file-rows.ts";

/** The static tokens of a CSV file, read once. They have the API audiences and no others. */
export function tokenFileAuthenticator(path: string, apiAudiences: readonly string[], log: Log): TokenAuthenticator {
  const users = readUsers(path, log);
  return {
    authenticateToken(token: string, wanted: readonly string[]): Authentication {
      const user = users.get(hashToken(token));
      if (!user) return PASSED;
      const audiences = wanted.filter((audience) => apiAudiences.includes(audience));
      return audiences.length > 0 ? { outcome: "accepted", user, audiences } : PASSED;
    },
  };
}

/** Tokens are looked up by hash, so the time taken says nothing of how much of a guess was right. */
function readUsers(path: string, log: Log): Map<string, UserInfo> {
  const users = new Map<string, UserInfo>();
  for (const row of readRows(path)) {
    const warn = (message: string): void => log.warn(`token file: ${message}`, { file: path, line: row.line });
    const { token, username, uid, groups } = row;
    if (isHeading(row)) warn("this row looks like a heading, and is skipped");
    else if (token === "") warn("this row has no token, and is skipped");
    else if (username.trim() === "") {
      warn("this row has no user name, so its token is not accepted");
      // The last row of a token counts, so blanking the name must not bring an earlier row back.
      users.delete(hashToken(token));
    } else {
      for (const mistake of likelyMistakes(row)) warn(mistake);
      if (users.has(hashToken(token))) warn("an earlier row has the same token, and this one replaces it");
      users.set(hashToken(token), { username, ...(uid && { uid }), groups });
    }
  }
  return users;
}
