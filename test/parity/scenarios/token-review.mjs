// TokenReview with default flags: audiences, the user that it reports, odd tokens, and who may ask.
import {
  binding,
  claims,
  namespace,
  node,
  pod,
  role,
  secret,
  serviceAccount,
  TOKEN_REVIEW,
  tokenReview,
} from "../lib/objects.mjs";
import { ISSUER } from "../lib/workspace.mjs";
import { issue, ref, seeName, seeReview, seeSelf } from "./support/credentials.mjs";

export default async function (t) {
  const account = await t.create(namespace("shop"), serviceAccount("shop", "web"));
  const host = await t.create(node("node-a"));
  const key = await t.create(secret("shop", "key"));
  const running = await t.create(pod("shop", "running", { serviceAccountName: "web", nodeName: "node-a" }));
  const pending = await t.create(pod("shop", "pending", { serviceAccountName: "web" }));
  const lost = await t.create(pod("shop", "lost", { serviceAccountName: "web", nodeName: "no-such-node" }));
  const uids = Object.fromEntries(
    [account, host, running, pending, lost].map(({ metadata }) => [`uid of ${metadata.name}`, metadata.uid]),
  );

  for (const [name, bound] of Object.entries({
    nothing: null,
    "a pod on a node": running,
    "a pod without a node": pending,
    "a pod whose node is missing": lost,
    "a secret": key,
    "a node": host,
  })) {
    const token = await issue(t, account, { boundObjectRef: bound && ref(bound) });
    const known = { ...uids, jti: claims(token).jti };
    await seeReview(t, `user of a token bound to ${name}`, token, { whole: true, known });
    await seeSelf(t, `self review with a token bound to ${name}`, t.bearer(token), known);
  }

  const tokens = {
    "token for api": await issue(t, account),
    "token for vault": await issue(t, account, { audiences: ["vault"] }),
    "token for vault, api, mesh": await issue(t, account, { audiences: ["vault", ISSUER, "mesh"] }),
    "static token": "alice-token",
  };
  const wanted = {
    unset: undefined,
    "[]": [],
    '[""]': [""],
    api: [ISSUER],
    "api/": [`${ISSUER}/`],
    vault: ["vault"],
    VAULT: ["VAULT"],
    "mesh, vault": ["mesh", "vault"],
    "other, api": ["other", ISSUER],
    other: ["other"],
  };
  for (const [tokenName, token] of Object.entries(tokens)) {
    for (const [name, audiences] of Object.entries(wanted))
      await seeReview(t, `${tokenName}, reviewed for ${name}`, token, { audiences });
    await seeName(t, `${tokenName}, as a credential`, t.bearer(token));
  }
  await seeReview(t, "user of a static token", "bob-token", { whole: true });

  const good = tokens["token for api"];
  const odd = {
    empty: "",
    absent: undefined,
    unknown: "nonsense",
    "three dots": "a.b.c",
    "cut short": good.slice(0, -10),
    "with the word Bearer": `Bearer ${good}`,
    "with a trailing newline": `${good}\n`,
    "with a second word": `${good} more`,
  };
  for (const [name, token] of Object.entries(odd)) await seeReview(t, `token ${name}`, token);
  await t.see(
    "token with a leading space names the account",
    t.admin.post(TOKEN_REVIEW, tokenReview(` ${good}`)),
    ({ status }) => status.user?.uid === account.metadata.uid,
  );

  const post = (rest, query = "") =>
    t.admin.post(TOKEN_REVIEW + query, { ...tokenReview("nonsense", ["vault"]), ...rest });
  await t.see("reply repeats the spec", post(), ({ apiVersion, kind, spec }) => ({ apiVersion, kind, spec }));
  await t.see(
    "status in the request is ignored",
    post({ status: { authenticated: true } }),
    ({ status }) => status.authenticated === true,
  );
  await t.see("with a name", post({ metadata: { name: "mine" } }));
  await t.see("with a namespace", post({ metadata: { namespace: "shop" } }));
  await t.see("dry run", post(tokenReview(good), "?dryRun=All"), ({ status }) => status.authenticated);
  await t.see("list", t.admin.get(TOKEN_REVIEW));
  await t.see(
    "v1beta1",
    t.admin.post(TOKEN_REVIEW.replace("/v1/", "/v1beta1/"), {
      ...tokenReview(good),
      apiVersion: "authentication.k8s.io/v1beta1",
    }),
  );

  const delegator = role(null, "system:auth-delegator");
  await t.create(
    binding(null, "delegate", delegator, [{ kind: "User", name: "alice" }]),
    binding("shop", "delegate", delegator, [{ kind: "User", name: "bob" }]),
  );
  const callers = {
    "auth-delegator": t.as("alice"),
    "auth-delegator in one namespace": t.as("bob"),
    node: t.as("node-a"),
    "the token itself": t.bearer(good),
    anonymous: t.anonymous,
  };
  for (const [name, client] of Object.entries(callers))
    await t.see(`asked by ${name}`, client.post(TOKEN_REVIEW, tokenReview(good)), ({ status }) => status.authenticated);
}
