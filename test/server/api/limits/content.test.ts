import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { MINUTE } from "../../../../src/base/clock.ts";
import { rateLimitedLog } from "../../../../src/base/log.ts";
import { configFile, RBAC, reply, webhookEntry } from "../../../authz/webhook-support.ts";
import { mockServer } from "../../../outbound/support.ts";
import { clientOf, testEngine } from "../../../support/engine.ts";
import { engineFor, KIB, MAPS } from "../../../support/limits.ts";
import { ManualClock } from "../../../support/manual-clock.ts";

test("a JSON patch can have 10,000 operations", async () => {
  const { admin } = await testEngine();
  await admin.post(MAPS, { metadata: { name: "a" } });
  const code = async (count) =>
    (await admin.patch(`${MAPS}/a`, Array(count).fill({ op: "add", path: "/data", value: {} }), "json")).code;
  expect([await code(10_000), await code(10_001)]).toEqual([200, 413]);
});

describe("large YAML", () => {
  const YAML = { "content-type": "application/yaml" };
  const manifest = (more = "") =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n${Array.from({ length: 3000 }, (_, at) => `  k${at}: v\n`).join("")}${more}`;

  test("is read as small YAML is", async () => {
    const { admin } = await testEngine();
    const { code, headers, body } = await admin.send("POST", MAPS, manifest("  k0: w\n  __proto__: p\n"), YAML);
    expect([code, body.data.k0, Object.keys(body.data).length]).toEqual([201, "w", 3001]);
    expect(String(headers.warning)).toContain("duplicate field");
    const applied = await admin.patch(`${MAPS}/a?fieldManager=m&force=true`, manifest("  more: x\n"), "apply");
    expect([applied.code, applied.body.data.more]).toEqual([200, "x"]);
    expect((await admin.send("POST", MAPS, manifest("  z: @\n"), YAML)).body).toMatchObject({
      code: 400,
      message: expect.stringContaining("line 3005"),
    });
  });

  test("holds up no other request, and is not written if access ends meanwhile", async () => {
    const { as, admin } = await engineFor();
    const writing = as("alice").send("POST", MAPS, manifest(), YAML);
    await new Promise(setImmediate);
    await admin.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/alice");
    expect((await writing).code).toBe(403);
    expect((await admin.get(`${MAPS}/a`)).code).toBe(404);
  });

  test("is written in chunks for a list, which reads as its JSON does", async () => {
    const { as, admin } = await testEngine();
    for (const name of ["a", "b"]) await admin.post(MAPS, { metadata: { name }, data: { a: "x".repeat(70 * KIB) } });
    for (const url of [MAPS, `${MAPS}?labelSelector=none`]) {
      const { body } = await as("admin", { accept: "application/yaml" }).get(url);
      expect(parse(body)).toEqual((await admin.get(url)).body);
    }
  });
});

describe("callers without credentials", () => {
  test("add no series to the metrics and no line to the log", async () => {
    const { app, as, admin, logged } = await testEngine();
    const series = async () => (await admin.get("/metrics")).body.match(/^apiserver_request_total/gm).length;
    const round = async (at) => {
      for (const client of [clientOf(app), as(`made-up-${at}`)])
        for (const url of [`/p${at}`, `/livez/${at}`, `/apis/g${at}/v${at}/r${at}`, `/%${at}z`, "/version"])
          for (const method of ["GET", `M${at}`]) await client.send(method, url);
    };
    await round(0);
    await series();
    const before = [await series(), logged.length];
    for (let at = 1; at < 20; at++) await round(at);
    expect([await series(), logged.length]).toEqual(before);
  });

  test("have a small cache of their own at an authorization webhook", async () => {
    let calls = 0;
    const webhook = await mockServer(() => reply({ allowed: ++calls < 0 }));
    const { app, as } = await testEngine({
      options: { authorizationConfig: configFile([webhookEntry(webhook), RBAC]) },
    });
    const callsFor = async (client, url) => {
      const before = calls;
      await client.get(url);
      return calls - before;
    };
    const [alice, anonymous] = [as("alice"), clientOf(app)];
    expect(await callsFor(alice, MAPS)).toBe(1);
    for (let at = 0; at <= 256; at++) await anonymous.get(`/p${at}`);
    expect([await callsFor(anonymous, "/p1"), await callsFor(anonymous, "/p0")]).toEqual([0, 1]);
    expect(await callsFor(alice, MAPS)).toBe(0);
  });

  test("can cause 60 lines of one log a minute, and the rest are counted", () => {
    const [clock, lines] = [new ManualClock(), []];
    const log = rateLimitedLog({ warn: (_, fields) => lines.push(fields) }, clock);
    for (let at = 0; at < 100; at++) log.warn("again", { at });
    expect(lines).toHaveLength(60);
    clock.advance(MINUTE);
    log.warn("again", { at: 100 });
    expect(lines.at(-1)).toEqual({ at: 100, linesLeftOut: 40 });
  });
});
