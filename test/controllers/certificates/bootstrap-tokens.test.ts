import { flattenedVerify } from "jose";
import { expect, test } from "vitest";
import { HOUR, SECOND, timestamp } from "../../../src/base/clock.ts";
import { pathOf, testEngine } from "../../support/engine.ts";

const SECRET = "0123456789abcdef";
const SIGNING = { "usage-bootstrap-signing": "true" };
const start = () => testEngine({ options: { enableBootstrapTokenAuth: true } });
const token = (id, data = {}, { namespace = "kube-system", ...rest } = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { namespace, name: `bootstrap-token-${id}` },
  type: "bootstrap.kubernetes.io/token",
  stringData: { "token-id": id, "token-secret": SECRET, "usage-bootstrap-authentication": "true", ...data },
  ...rest,
});
const codeFor = async ({ as }, id) => (await as(`${id}.${SECRET}`).get("/version")).code;

test("without the flag a token is neither accepted nor cleaned up", async () => {
  const engine = await testEngine();
  const expired = await engine.create(token("abcdef"), token("old000", { expiration: "2001-01-01T00:00:00Z" }));
  await engine.idle();
  expect(await codeFor(engine, "abcdef")).toBe(401);
  expect((await engine.admin.get(pathOf(expired))).code).toBe(200);
});

test("a token ends at its expiration, even if the cleaner does not run", async () => {
  const engine = await start();
  await engine.create(token("abcdef", { expiration: timestamp(engine.clock.now() + HOUR) }));
  await engine.controllers.stop();
  engine.clock.advance(HOUR - SECOND);
  expect(await codeFor(engine, "abcdef")).toBe(200);
  engine.clock.advance(SECOND);
  expect(await codeFor(engine, "abcdef")).toBe(401);
});

test("the cleaner removes expired tokens and nothing else", async () => {
  const { create, clock, admin, idle } = await start();
  const soon = { expiration: timestamp(clock.now() + HOUR) };
  const later = token("later0", soon);
  await create(token("soon00", soon), token("broken", { expiration: "tomorrow" }), token("never0"), later);
  await create(token("opaque", soon, { type: "Opaque" }), token("abroad", soon, { namespace: "default" }));
  await admin.patch(pathOf(later), { stringData: { expiration: timestamp(clock.now() + 2 * HOUR) } });
  const idsAfter = async (milliseconds) => {
    await idle();
    clock.advance(milliseconds);
    await idle();
    return (await admin.get("/api/v1/secrets")).body.items.map(({ metadata }) => metadata.name.slice(-6));
  };
  expect(await idsAfter(HOUR - SECOND)).toEqual(["abroad", "later0", "never0", "opaque", "soon00"]);
  expect(await idsAfter(SECOND)).toEqual(["abroad", "later0", "never0", "opaque"]);
  expect(await idsAfter(HOUR)).toEqual(["abroad", "never0", "opaque"]);
});

test("cluster-info holds a signature for each signing token, for as long as that lasts", async () => {
  const { create, clock, admin, idle } = await start();
  await create(token("signer", { ...SIGNING, expiration: timestamp(clock.now() + HOUR) }), token("plain0"));
  const info = await create({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace: "kube-public", name: "cluster-info" },
    data: { kubeconfig: "first", note: "kept", "jws-kubeconfig-stale0": "x" },
  });
  const data = () => idle().then(async () => (await admin.get(pathOf(info))).body.data);
  const verify = async (content) => {
    const [header, , signature] = (await data())["jws-kubeconfig-signer"].split(".");
    const payload = Buffer.from(content).toString("base64url");
    return (await flattenedVerify({ protected: header, payload, signature }, Buffer.from(SECRET))).protectedHeader;
  };
  expect(Object.keys(await data()).sort()).toEqual(["jws-kubeconfig-signer", "kubeconfig", "note"]);
  expect(await verify("first")).toEqual({ alg: "HS256", kid: "signer" });
  await admin.patch(pathOf(info), { data: { kubeconfig: "second" } });
  await verify("second");
  await expect(verify("first")).rejects.toThrow("signature");
  clock.advance(HOUR);
  expect(await data()).toEqual({ kubeconfig: "second", note: "kept" });
});
