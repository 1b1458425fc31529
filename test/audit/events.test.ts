import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { sourceAddresses } from "../../src/audit/event.ts";
import { HOUR } from "../../src/base/clock.ts";
import { renderMetrics } from "../../src/server/api/metrics/exposition.ts";
import { binding, configMap, pod, role, secret, tokenRequest } from "../parity/lib/objects.mjs";
import { testEngine } from "../support/engine.ts";
import { auditedEngine } from "./support.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const ALL = [{ level: "Metadata" }];
const WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

test("an event has the evidence of its decision, in a file that only its owner reads", async () => {
  const { as, create, last, path } = await auditedEngine(ALL);
  const reader = role("default", "reader", [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  await create(reader, binding("default", "b", reader, [{ kind: "Group", name: "dev" }]));
  const { headers } = await as("alice").get(MAPS);
  expect(last().auditID).toBe(headers["audit-id"]);
  expect(last().annotations).toEqual({
    "authorization.k8s.io/decision": "allow",
    "authorization.k8s.io/reason": 'RBAC: allowed by RoleBinding "b/default" of Role "reader" to Group "dev"',
  });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a list that nobody reads is recorded, and a watch ends with an event", async () => {
  const { admin, events } = await auditedEngine(ALL);
  await admin.open("GET", MAPS);
  (await admin.open("GET", `${MAPS}?watch=true`)).body.cancel();
  const outline = () => events().map(({ verb, stage }) => `${verb} ${stage}`);
  await expect
    .poll(outline)
    .toEqual([
      "list RequestReceived",
      "list ResponseComplete",
      "watch RequestReceived",
      "watch ResponseStarted",
      "watch ResponseComplete",
    ]);
});

test("a large list reaches the client whole, and the log without its body", async () => {
  const { admin, create, last } = await auditedEngine([{ level: "RequestResponse", verbs: ["list"] }]);
  for (let at = 0; at < 7; at++) await create(configMap("default", `c${at}`, { data: { a: "x".repeat(900_000) } }));
  expect((await admin.get(MAPS)).body.items.filter(({ data }) => data.a)).toHaveLength(7);
  expect(last().responseObject).toBeUndefined();
  expect(last().annotations["audit.k8s.io/truncated"]).toBe("true");
});

test("a stranger cannot make an event large, or choose an id that breaks a header", async () => {
  const { as, text, last } = await auditedEngine([{ level: "RequestResponse" }]);
  const long = "x".repeat(500_000);
  await as("wrong", { "user-agent": long, "audit-id": "€\n" }).get(
    `/apis/${long}/v1/namespaces/${long}/${long}/${long}`,
  );
  expect(text().length).toBeLessThan(30_000);
  expect(last().auditID).toMatch(/^[\da-f-]{36}$/);
});

test("the connection's address comes last, and only addresses are believed", () => {
  expect(sourceAddresses("192.0.2.1, junk", "192.0.2.2", "::ffff:127.0.0.1")).toEqual([
    "192.0.2.1",
    "192.0.2.2",
    "127.0.0.1",
  ]);
});

test("waiting events are written at shutdown", async () => {
  const { admin, stop, events } = await auditedEngine(ALL, { auditLogMode: "batch" });
  await Promise.all(Array.from({ length: 50 }, () => admin.get("/version")));
  await stop();
  expect(events()).toHaveLength(100);
});

test.runIf(existsSync("/dev/full")).each([
  ["blocking", 201],
  ["blocking-strict", 500],
])("on a full disk, %s answers %i", async (auditLogMode, code) => {
  const rules = [{ level: "Metadata", verbs: ["create"] }];
  const { admin, logged } = await auditedEngine(rules, { auditLogPath: "/dev/full", auditLogMode });
  expect((await admin.post(MAPS, configMap("default", "c"))).code).toBe(code);
  expect((await admin.get(`${MAPS}/c`)).code).toBe(code === 201 ? 200 : 404);
  expect(logged).toMatchObject([{ level: "error", error: expect.stringContaining("ENOSPC") }]);
});

test("a log without a policy is pointed out", async () => {
  const { logged } = await testEngine({ options: { auditLogPath: "-" } });
  expect(logged).toMatchObject([{ level: "warn", message: expect.stringContaining("nothing is audited") }]);
});

test("a token past its warnafter is marked, and counts once for each request", async () => {
  const { admin, as, create, clock, last, metrics } = await auditedEngine(ALL);
  await create(pod("default", "web"));
  const asked = tokenRequest({
    expirationSeconds: 3607,
    boundObjectRef: { apiVersion: "v1", kind: "Pod", name: "web" },
  });
  const { token } = (await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", asked)).body.status;
  await as(token).post(WHO_AM_I, {});
  expect(last().annotations["authentication.k8s.io/stale-token"]).toBeUndefined();
  clock.advance(2 * HOUR);
  await as(token).post(WHO_AM_I, {});
  expect(last().annotations["authentication.k8s.io/stale-token"]).toBe(
    "subject: system:serviceaccount:default:default, seconds after warning threshold: 3593",
  );
  for (const name of ["valid", "stale"])
    expect(renderMetrics(metrics)).toContain(`\nserviceaccount_${name}_tokens_total 1\n`);
});

test("a legacy token is marked with its Secret", async () => {
  const { admin, as, create, idle, last, metrics } = await auditedEngine(ALL);
  const legacy = secret("default", "old", { type: "kubernetes.io/service-account-token" });
  legacy.metadata.annotations = { "kubernetes.io/service-account.name": "default" };
  await create(legacy);
  await idle();
  const { data } = (await admin.get("/api/v1/namespaces/default/secrets/old")).body;
  await as(Buffer.from(data.token, "base64").toString()).post(WHO_AM_I, {});
  expect(last().annotations).toMatchObject({
    "authentication.k8s.io/legacy-token": "system:serviceaccount:default:default",
    "authentication.k8s.io/legacy-token-manual-secret": "old",
  });
  expect(renderMetrics(metrics)).toContain("\nserviceaccount_legacy_manual_token_uses_total 1\n");
});
