// The token webhook, version v1: what it is sent, how its answers are read, what is cached, and its failures.
import { serviceAccount } from "../lib/objects.mjs";
import { ISSUER } from "../lib/workspace.mjs";
import { issue, seeName, seeReview, seeSelf, whoami } from "./support/credentials.mjs";

const user = { username: "dana" };
/** Token to the status that the webhook answers. */
const ANSWERS = {
  plain: { authenticated: true, user },
  full: {
    authenticated: true,
    user: { username: "dana", uid: "42", groups: ["dev", "ops"], extra: { "example.com/Scope": ["a", "b"] } },
  },
  "for-api": { authenticated: true, user, audiences: [ISSUER] },
  "for-vault": { authenticated: true, user, audiences: ["vault"] },
  "for-three": { authenticated: true, user, audiences: ["mesh", ISSUER, "vault"] },
  refused: { authenticated: false, user },
  "refused-with-error": { error: "expired" },
  "accepted-with-error": { authenticated: true, user, error: "odd" },
  nameless: { authenticated: true },
  "no-status": undefined,
};

export async function prepare(space) {
  const requests = [];
  const mock = await space.mock(({ apiVersion, kind, spec: { token } }, { method, url, headers }, response) => {
    requests.push({ method, path: url.split("?")[0], authorization: headers.authorization });
    const failing = { "http-500": 500, "http-403": 403, "http-500-once": callsFor(mock, token) === 1 && 500 }[token];
    if (failing) return response.writeHead(failing).end();
    if (token === "not-json") return response.writeHead(200, { "content-type": "application/json" }).end("<html>");
    return { apiVersion, kind, status: token === "http-500-once" ? ANSWERS.plain : ANSWERS[token] };
  });
  const config = space.kubeconfig(`${mock.url}/authenticate`, { token: "webhook-credential" });
  return {
    mock,
    requests,
    flags: { "authentication-token-webhook-config-file": config, "authentication-token-webhook-version": "v1" },
  };
}
const callsFor = (mock, token) => mock.calls.filter(({ spec }) => spec.token === token).length;

export default async function (t, { mock, requests }) {
  for (const token of Object.keys(ANSWERS)) await seeSelf(t, `answer ${token}`, t.bearer(token));
  const { apiVersion, kind, spec } = mock.calls[0];
  await t.see("what the webhook is sent", { ...requests[0], apiVersion, kind, spec });

  for (const token of ["plain", "refused", "refused-with-error"]) {
    for (let i = 0; i < 3; i++) await whoami(t.bearer(token));
    await t.see(`calls after four uses of ${token}`, callsFor(mock, token));
  }
  for (const token of ["plain", "for-vault", "for-three"]) {
    for (const audiences of [undefined, ["vault"], ["vault", "mesh", "other"], ["other", ISSUER]])
      await seeReview(t, `review of ${token} for ${audiences ?? "nothing"}`, token, { audiences });
  }
  await t.see(
    "audiences that the webhook was asked about",
    mock.calls.filter(({ spec }) => spec.token === "for-vault").map(({ spec }) => spec.audiences),
  );

  const account = serviceAccount("default", "default");
  const local = {
    "static token": "alice-token",
    "service account token": await issue(t, account),
    "service account token for vault": await issue(t, account, { audiences: ["vault"] }),
  };
  for (const [name, token] of Object.entries(local)) {
    await seeName(t, name, t.bearer(token));
    await t.see(`${name} reaches the webhook`, callsFor(mock, token) > 0);
  }

  for (const token of ["http-500", "http-500-once", "http-403", "not-json"]) {
    await seeName(t, `webhook fails with ${token}`, t.bearer(token));
    await t.see(`${token} is tried again within the request`, callsFor(mock, token) > 1);
  }
  await whoami(t.bearer("http-403"));
  await t.see("calls after two uses of http-403", callsFor(mock, "http-403"));
}
