// Forms of the Authorization header with anonymous access on: which name a user, which fall back, which get 401.
import { anonymousMayAsk, base64, seeName, seeSelf, warned, whoami } from "./support/credentials.mjs";

export default async function (t) {
  await t.see("anonymous self review by default", whoami(t.anonymous));
  for (const path of ["/healthz", "/livez", "/readyz", "/version", "/api", "/apis", "/metrics", "/api/v1/namespaces"]) {
    await t.see(`anonymous reads ${path}`, t.anonymous.get(path));
  }
  await t.see("unknown token on a public path", t.bearer("nonsense").get("/readyz"));
  await t.see("unknown token on a missing path", t.bearer("nonsense").get("/no/such/path"));
  const refused = await whoami(t.bearer("nonsense"));
  const { kind, apiVersion, status, code } = refused.body;
  await t.see("shape of a 401", { kind, apiVersion, status, code, challenge: refused.headers["www-authenticate"] });

  await t.create(anonymousMayAsk);
  await seeSelf(t, "the anonymous user", t.anonymous);
  await seeSelf(t, "a user of the token file", t.as("bob"));
  const forms = [
    "Bearer alice-token",
    "bearer alice-token",
    "BEARER alice-token",
    "  Bearer alice-token  ",
    "Bearer alice-token more words",
    "Bearer  alice-token",
    "Bearer\talice-token",
    "Beareralice-token",
    "Bearer: alice-token",
    "Bearer",
    "Bearer ",
    "",
    "alice-token",
    "Token alice-token",
    `Basic ${base64("alice:alice-token")}`,
    "Bearer ALICE-TOKEN",
    'Bearer "alice-token"',
    "Bearer alice-token,bob-token",
    "Bearer Bearer alice-token",
    ["Bearer alice-token", "Bearer bob-token"],
    ["Bearer nonsense", "Bearer bob-token"],
    ["Basic eDp5", "Bearer bob-token"],
  ];
  for (const authorization of forms)
    await seeName(t, `header ${JSON.stringify(authorization)}`, t.anonymous.with({ authorization }));
  await t.see("two spaces warn", whoami(t.anonymous.with({ authorization: "Bearer  alice-token" })), warned);
  await t.see("token in the query", t.anonymous.get("/api?access_token=alice-token"));
  await seeName(
    t,
    "front-proxy headers where none is configured",
    t.as("alice").with({ "x-remote-user": "admin", "x-remote-group": "system:masters" }),
  );
  await t.see(
    "kubectl auth whoami",
    t.kubectl(["auth", "whoami", "-o", "json"], { as: "bob" }).then(({ stdout }) => JSON.parse(stdout).status.userInfo),
  );
}
