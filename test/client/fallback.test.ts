import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { base64, refusal } from "../outbound/support.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { discovery, fakeCluster, jwt } from "./support.ts";

const tokenOf = (name, uid) =>
  jwt({ sub: `system:serviceaccount:default:${name}`, "kubernetes.io/serviceaccount/service-account.uid": uid });
const OWN = tokenOf("web", "u1");

function secret({ type = "kubernetes.io/service-account-token", name = "web", uid = "u1", token = OWN } = {}) {
  const annotations = { "kubernetes.io/service-account.name": name, "kubernetes.io/service-account.uid": uid };
  return { type, metadata: { annotations }, data: { token: base64(token) } };
}

/** Skips the waits for the token controller, which are shorter than any request's time-out. */
class HastyClock extends ManualClock {
  after(milliseconds, task) {
    if (milliseconds < 5000) queueMicrotask(task);
    return super.after(milliseconds, task);
  }
}

const oldCluster =
  (...secrets) =>
  ({ url }) => {
    if (url === "/api/v1") return discovery("serviceaccounts");
    if (url.includes("/secrets/")) return [200, secrets[url.split("/").at(-1)]];
    const account = { metadata: { uid: "u1" }, secrets: secrets.map((_, index) => ({ name: `${index}` })) };
    return url.endsWith("/web") ? [200, account] : refusal(404, "NotFound");
  };

test.each([
  ["a 403", "forbidden", ({ url }) => url.endsWith("/token") && refusal(403)],
  ["a 404", "not-found", ({ url }) => url.endsWith("/token") && refusal(404)],
  ["an outage", "unavailable", ({ url }) => url.endsWith("/token") && refusal(503)],
  ["an outage of discovery", "unavailable", () => refusal(503)],
  ["refused discovery", "forbidden", () => refusal(403)],
  ["empty discovery", "not-found", ({ url }) => (url === "/api/v1" ? discovery() : refusal(404))],
])("%s is no reason to read a Secret", async (_, code, answer) => {
  const cluster = await fakeCluster();
  cluster.intercept = (call) => answer(call) || (call.url !== "/api/v1" && oldCluster(secret())(call));
  await expect(cluster.build()).rejects.toMatchObject({ code });
  expect(cluster.calls.filter(({ url }) => /secrets|\/web$/.test(url))).toEqual([]);
});

test.each([
  { type: "Opaque" },
  { name: "other" },
  { uid: "u0" },
  { token: tokenOf("other", "u1") },
  { token: tokenOf("web", "u0") },
  { token: "opaque" },
])("passes over a Secret that is not the account's: %#", async (difference) => {
  const cluster = await fakeCluster({ clock: new HastyClock() });
  cluster.intercept = oldCluster(secret(difference));
  await expect(cluster.build()).rejects.toMatchObject({ code: "secret-token-missing" });
  cluster.intercept = oldCluster(secret(difference), secret());
  expect(await (await cluster.build()).token()).toBe(OWN);
});

test.each([{ allowSecretToken: false }, { audiences: ["vault"] }])("does not fall back with %o", async (options) => {
  const cluster = await fakeCluster();
  cluster.intercept = oldCluster(secret());
  await expect(cluster.build(options)).rejects.toMatchObject({ code: "token-request-unsupported" });
});

test("moves to TokenRequest when the cluster gains it, and never back", async () => {
  const cluster = await fakeCluster();
  cluster.intercept = oldCluster(secret());
  const client = await cluster.build();
  cluster.intercept = () => undefined;
  cluster.clock.advance(DAY);
  expect(await client.token()).toBe(cluster.issued[0]);
  cluster.intercept = oldCluster(secret());
  cluster.clock.advance(HOUR);
  await expect(client.token()).rejects.toMatchObject({ code: "not-found" });
});
