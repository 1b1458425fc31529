// --anonymous-auth=false: whatever would have been anonymous gets 401, health checks included.
import { anonymousMayAsk, seeName } from "./support/credentials.mjs";

export const prepare = async () => ({ flags: { "anonymous-auth": false } });

export default async function (t) {
  await t.create(anonymousMayAsk);
  for (const path of ["/healthz", "/readyz", "/version", "/api", "/openid/v1/jwks", "/no/such/path"]) {
    await t.see(`no credentials: ${path}`, t.anonymous.get(path));
    await t.see(`a user: ${path}`, t.as("carol").get(path));
  }
  for (const authorization of ["", "Bearer", "Bearer  alice-token", "Basic eDp5", "Bearer alice-token"])
    await seeName(t, `header "${authorization}"`, t.anonymous.with({ authorization }));
  await seeName(t, "client certificate", t.presenting(t.space.certificate("dana")));
  await seeName(t, "impersonating the anonymous user", t.admin.with({ "impersonate-user": "system:anonymous" }));
}
