import { generateKeyPairSync } from "node:crypto";
import { renameSync } from "node:fs";
import { decodeProtectedHeader, jwtVerify, SignJWT } from "jose";
import { describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/base/clock.ts";
import { DEFAULT_FEATURE_GATES } from "../../../src/model/feature-gates.ts";
import { GeneratedKeys } from "../../../src/pki/generated.ts";
import { DEFAULT_OPTIONS } from "../../../src/server/config/options.ts";
import { loadTokenKeys } from "../../../src/server/setup/keys/token-keys.ts";
import { KeyRing } from "../../../src/tokens/key-ring.ts";
import { claims, namespace, pod, serviceAccount, TOKEN_REVIEW, tokenReview } from "../../parity/lib/objects.mjs";
import { pathOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { INVALID_SINCE, LAST_USED, mounting, TRACKING, tokenIn, tokenSecret } from "../../support/legacy.ts";
import { ManualClock } from "../../support/manual-clock.ts";
import { timePerReading } from "../../support/slices.ts";
import { cluster } from "../support.ts";

const START = Date.parse("2030-01-01T12:00:00Z");
const AUTOMATIC = { featureGates: { ...DEFAULT_FEATURE_GATES, LegacyServiceAccountTokenNoAutoGeneration: false } };
const OPT_OUT = { "tokencontroller.kubernetes.io/reconcile": "false" };

/** The account `bot`, with a token Secret for each name. It lists all but `manual`. */
async function world(names, options = {}) {
  const it = await cluster({ clock: new ManualClock(START), options });
  const secrets = names.filter((name) => name !== "manual").map((name) => ({ name }));
  await it.create(serviceAccount("default", "bot", { secrets }));
  await it.create(names.map((name) => tokenSecret(name, "bot")));
  const stored = (name) => it.read(tokenSecret(name, "bot"));
  const tokens = {};
  for (const name of names) tokens[name] = tokenIn(await stored(name));
  return {
    ...it,
    tokens,
    stored,
    use: async (name) => (await it.as(tokens[name]).get("/api")).code,
    label: async (name, key) => (await stored(name)).metadata.labels?.[key],
    async runUntil(day) {
      while (it.clock.now() < Date.parse(day)) {
        it.clock.advance(DAY);
        await it.idle();
      }
    },
  };
}

const review = async ({ admin }, token) => (await admin.post(TOKEN_REVIEW, tokenReview(token))).body.status;

describe("under an RSA key", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const rsaWorld = () => {
    const folder = folderWith({ key: privateKey.export({ type: "pkcs8", format: "pem" }) });
    return world(["manual"], { serviceAccountSigningKeyFile: `${folder}/key` });
  };
  const SECRET = tokenSecret("manual", "bot");
  const remake = async ({ admin, create }, data?) => {
    await admin.delete(pathOf(SECRET));
    await create({ ...SECRET, data });
  };
  const refill = ({ admin }) => admin.patch(pathOf(SECRET), { data: { token: null } });

  test.each([
    ["made", remake],
    ["filled", refill],
  ])("a Secret that is %s again does not revive its token", async (_, renew) => {
    const it = await rsaWorld();
    await renew(it);
    const next = tokenIn(await it.stored("manual"));
    expect([await it.use("manual"), (await it.as(next).get("/api")).code]).toEqual([401, 200]);
    expect((await jwtVerify(next, publicKey)).payload).toEqual(claims(it.tokens.manual));
  });

  test("a token as Kubernetes signs it works for as long as its Secret lives", async () => {
    const it = await rsaWorld();
    const header = decodeProtectedHeader(it.tokens.manual);
    const imported = await new SignJWT(claims(it.tokens.manual)).setProtectedHeader(header).sign(privateKey);
    const use = async () => (await it.stored("manual")) && (await it.as(imported).get("/api")).code;
    await remake(it, { token: btoa(imported) });
    expect(await use()).toBe(200);
    await remake(it);
    expect(await use()).toBe(401);
  });
});

describe("use", () => {
  test("is written once a day, however often the token is shown", async () => {
    const { use, idle, store, clock, label } = await world(["manual"]);
    const before = store.revision;
    for (let round = 0; round < 5; round++) await Promise.all([use("manual"), use("manual"), idle()]);
    expect([await label("manual", LAST_USED), store.revision]).toEqual(["2030-01-01", before + 1]);
    clock.advance(12 * HOUR);
    await use("manual");
    expect([await label("manual", LAST_USED), store.revision]).toEqual(["2030-01-02", before + 2]);
  });

  test("is written again after somebody removed the label", async () => {
    const { use, change, stored, label } = await world(["manual"]);
    await use("manual");
    await change(await stored("manual"), { labels: { [LAST_USED]: null } });
    expect(await label("manual", LAST_USED)).toBeUndefined();
    await use("manual");
    expect(await label("manual", LAST_USED)).toBe("2030-01-01");
  });

  test("ends with the Secret, and a copy under another name does not revive it", async () => {
    const it = await world(["manual"]);
    const { data } = await it.stored("manual");
    await it.create(tokenSecret("copy", "bot", { data }));
    expect(await it.use("manual")).toBe(200);
    await it.admin.delete(pathOf(tokenSecret("manual", "bot")));
    expect((await review(it, it.tokens.manual)).error).toBe(`the token's Secret "default/manual" does not exist`);
  });

  test("a tracking ConfigMap that is deleted or damaged starts anew", async () => {
    const { admin, clock, idle } = await world([]);
    const since = () => idle().then(async () => (await admin.get(TRACKING)).body.data.since);
    clock.advance(DAY);
    expect(await since()).toBe("2030-01-01");
    await admin.patch(TRACKING, { data: { since: "2020-02-30" } });
    expect(await since()).toBe("2030-01-02");
    clock.advance(DAY);
    await admin.delete(TRACKING);
    expect(await since()).toBe("2030-01-03");
  });
});

describe("the clean-up", () => {
  test("over years, retires the automatic token that nobody uses or mounts, and no other", async () => {
    const { create, runUntil, use, label, stored, read, logged } = await world(["idle", "busy", "mounted", "manual"]);
    await create(pod("default", "web", mounting("mounted")));
    await runUntil("2030-07-01");
    await use("busy");
    await runUntil("2031-01-01");
    expect(await label("idle", INVALID_SINCE)).toBeUndefined();
    await runUntil("2031-01-02");
    expect([await label("idle", INVALID_SINCE), await use("busy")]).toEqual(["2031-01-02", 200]);
    await runUntil("2032-01-02");
    expect([await label("idle", INVALID_SINCE), await use("busy")]).toEqual(["2031-01-02", 200]);
    await runUntil("2032-01-03");
    expect(await stored("idle")).toBeUndefined();
    expect((await read(serviceAccount("default", "bot"))).secrets).toEqual([{ name: "busy" }, { name: "mounted" }]);
    expect([await use("idle"), await use("mounted"), await use("manual")]).toEqual([401, 200, 200]);
    expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
  });

  test("lets the event loop turn while it reads a namespace's pods", async () => {
    const { create, idle, store, clock, label } = await world(["idle", "mounted"]);
    await create(Array.from({ length: 40 }, (_, i) => pod("default", `p${i}`, mounting("mounted"))));
    await idle();
    const [get, steps] = [store.get.bind(store), []];
    store.get = (resource, ...key) => {
      if (resource === "pods" && steps.push("read") === 1) setImmediate(() => steps.push("turn"));
      return get(resource, ...key);
    };
    timePerReading(1);
    clock.advance(400 * DAY);
    await idle();
    expect(steps.slice(0, 20)).toContain("turn");
    expect([await label("idle", INVALID_SINCE), await label("mounted", INVALID_SINCE)]).toEqual([
      expect.any(String),
      undefined,
    ]);
  });

  test("a refused attempt puts off the deletion, and removing the label restores the token", async () => {
    const it = await world(["old"], { legacyServiceAccountTokenCleanUpPeriod: 10 * DAY });
    await it.runUntil("2030-01-20");
    expect((await review(it, it.tokens.old)).error).toContain(`${INVALID_SINCE}: remove it`);
    await it.runUntil("2030-01-29");
    await it.change(await it.stored("old"), { labels: { [INVALID_SINCE]: null } });
    expect(await it.use("old")).toBe(200);
    await it.runUntil("2030-02-05");
    expect(await it.label("old", INVALID_SINCE)).toBeUndefined();
  });

  test("runs at the start, and after a long stop still waits a period before it deletes", async () => {
    const it = await world(["old"]);
    await it.stop();
    it.clock.advance(600 * DAY);
    const { read } = await it.restart();
    expect((await read(tokenSecret("old", "bot"))).metadata.labels).toEqual({ [INVALID_SINCE]: "2031-08-24" });
  });

  test("does not count the time in which use was not looked up", async () => {
    const first = await world(["old"]);
    const blind = await first.restart({ serviceAccountLookup: false });
    blind.clock.advance(600 * DAY);
    expect((await blind.admin.get(TRACKING)).code).toBe(404);
    const { read } = await blind.restart();
    expect((await read(tokenSecret("old", "bot"))).metadata.labels).toBeUndefined();
  });
});

describe("token Secrets", () => {
  const listed = async ({ read }, name) => (await read(serviceAccount("default", name))).secrets ?? [];

  test("are generated only with the gate off", async () => {
    expect(await listed(await cluster(), "default")).toEqual([]);
    const it = await cluster({ options: AUTOMATIC });
    const [{ name }, ...others] = await listed(it, "default");
    expect([name, others]).toEqual([expect.stringMatching(/^default-token-\w{5}$/), []]);
    const generated = await it.read(tokenSecret(name, "default"));
    expect((await it.as(tokenIn(generated)).get("/api")).headers.warning).toEqual([expect.stringMatching(/automatic/)]);
    await it.remove(generated);
    expect(await listed(it, "default")).toEqual([{ name: expect.not.stringMatching(name) }]);
  });

  test("are not generated for an account that opts out, until it stops doing so", async () => {
    const it = await cluster({ options: AUTOMATIC });
    const annotated = serviceAccount("default", "annotated", { metadata: { annotations: OPT_OUT } });
    await it.create(annotated, serviceAccount("default", "labelled", { metadata: { labels: OPT_OUT } }));
    await it.create(tokenSecret("mine", "annotated"));
    expect([await listed(it, "annotated"), await listed(it, "labelled")]).toEqual([[], []]);
    expect((await review(it, tokenIn(await it.read(tokenSecret("mine", "annotated"))))).authenticated).toBe(true);
    await it.change(annotated, { annotations: null });
    expect(await listed(it, "annotated")).toHaveLength(1);
  });

  test("are generated for the longest name, and do not hold up a namespace's end", async () => {
    const it = await cluster({ options: AUTOMATIC });
    const account = serviceAccount("shop", `${"a".repeat(57)}.${"b".repeat(195)}`);
    await it.create(namespace("shop"), account);
    expect((await it.read(account)).secrets).toHaveLength(1);
    await it.remove(namespace("shop"));
    expect(await it.exist(namespace("shop"))).toEqual([false]);
  });

  test("an immutable one draws a warning, and is not tried again and again", async () => {
    const { create, idle, clock, logged } = await world([]);
    await create(tokenSecret("frozen", "bot", { immutable: true }));
    await idle();
    clock.advance(HOUR);
    await idle();
    expect(logged.filter(({ level }) => level === "warn")).toMatchObject([{ name: "frozen" }]);
  });
});

describe("--service-account-private-key-file", () => {
  const keyFile = () => {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-384" });
    const path = `${folderWith({ key: privateKey.export({ type: "pkcs8", format: "pem" }).toString() })}/key`;
    return { path, ring: new KeyRing({ signing: privateKey, verifying: [] }) };
  };

  test("signs legacy tokens, and verifies no others", async () => {
    const { path, ring } = keyFile();
    const it = await world(["manual"], { serviceAccountPrivateKeyFile: path });
    expect([Buffer.from(it.tokens.manual, "base64url").toString(), await it.use("manual")]).toEqual([
      expect.stringContaining("ES384"),
      200,
    ]);
    const { body } = await it.admin.post("/api/v1/namespaces/default/serviceaccounts/bot/token", {});
    expect((await review(it, body.status.token)).authenticated).toBe(true);
    expect((await review(it, await ring.sign(claims(body.status.token)))).error).toMatch(/signing key/);
  });

  test("does not verify when other keys are listed", async () => {
    const it = await world(["manual"], {
      serviceAccountPrivateKeyFile: keyFile().path,
      serviceAccountKeyFile: [keyFile().path],
    });
    expect(await it.use("manual")).toBe(401);
    expect(it.logged).toContainEqual({ level: "warn", message: expect.stringContaining("its tokens are refused") });
  });

  test("is reread when it changes", async () => {
    const [{ path }, next] = [keyFile(), keyFile()];
    const options = { ...DEFAULT_OPTIONS, serviceAccountPrivateKeyFile: path };
    const { legacyKey, files } = await loadTokenKeys(options, new GeneratedKeys(undefined, new ManualClock()));
    renameSync(next.path, path);
    const log = { info() {}, warn() {}, error() {} };
    for (const file of [...files, ...files]) file.look(log);
    expect(legacyKey.verifying.map(({ id }) => id)).toEqual([next.ring.signingKey.id]);
  });

  test.each([
    [{}, undefined],
    [{ sub: "system:serviceaccount:kube-system:bot" }, /"sub"/],
    [{ "kubernetes.io/serviceaccount/secret.name": "" }, /secret\.name/],
    [{ "kubernetes.io/serviceaccount/service-account.uid": 7 }, /service-account\.uid/],
    [{ aud: "vault" }, /audiences/],
    [{ exp: 1 }, /expired/],
  ])("even without the lookup, the claims are checked: %j", async (changes, error) => {
    const { path, ring } = keyFile();
    const it = await world(["manual"], { serviceAccountPrivateKeyFile: path, serviceAccountLookup: false });
    const status = await review(it, await ring.sign({ ...claims(it.tokens.manual), ...changes }));
    expect(status).toMatchObject(error ? { error: expect.stringMatching(error) } : { authenticated: true });
  });
});
