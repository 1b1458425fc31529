import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SECOND } from "../../../src/base/clock.ts";
import { Metrics } from "../../../src/base/metrics.ts";
import { renderMetrics } from "../../../src/server/api/metrics/exposition.ts";
import { configuration, map, webhookServer } from "../../admission/plugins/admission-webhooks/support.ts";
import { auditedEngine } from "../../audit/support.ts";
import { configText, fileWith } from "../../authn/support.ts";
import { kubeconfigOf, saved } from "../../outbound/support.ts";
import { secret } from "../../parity/lib/objects.mjs";
import { testEngine } from "../../support/engine.ts";
import { runningServer } from "../../support/running.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const scrape = async (client) => (await client.get("/metrics")).body.split("\n");

test("/metrics needs a permission, and has upstream's names and labels", async () => {
  const { admin, as, create } = await testEngine();
  expect((await as("alice").get("/metrics")).code).toBe(403);
  await as("wrong").get(MAPS);
  await create(secret("default", "s"));
  await admin.get(MAPS);
  const place = 'group="",resource="configmaps",scope="namespace",subresource="",verb="LIST",version="v1"';
  expect(await scrape(admin)).toEqual(
    expect.arrayContaining([
      `apiserver_request_total{code="200",component="apiserver",dry_run="",${place}} 1`,
      `apiserver_request_duration_seconds_bucket{component="apiserver",dry_run="",${place},le="+Inf"} 1`,
      'apiserver_storage_objects{resource="secrets"} 1',
      'authentication_attempts{result="error"} 1',
      'authorization_attempts_total{result="no-opinion"} 1',
      "# TYPE process_cpu_seconds_total counter",
    ]),
  );
});

test("the manual lists exactly the metrics of a server that uses everything", async () => {
  const mock = await webhookServer();
  const kubeconfig = saved(kubeconfigOf(mock));
  const { create, metrics } = await auditedEngine([{ level: "None" }], {
    authenticationConfig: fileWith(configText({ jwt: [] })),
    authenticationTokenWebhookConfigFile: kubeconfig,
    authorizationMode: ["RBAC", "Webhook"],
    authorizationWebhookConfigFile: kubeconfig,
  });
  const hook = configuration("Validating", mock);
  const admission = (kind, spec) => ({ apiVersion: hook.apiVersion, kind, metadata: { name: "it" }, spec });
  await create(
    hook,
    admission("ValidatingAdmissionPolicy", {
      matchConstraints: { resourceRules: hook.webhooks[0].rules },
      validations: [{ expression: "true" }],
    }),
    admission("ValidatingAdmissionPolicyBinding", { policyName: "it", validationActions: ["Deny"] }),
    map(),
  );
  const manual = readFileSync(new URL("../../../docs/server/running.md", import.meta.url), "utf8");
  const firstCells = manual.slice(manual.indexOf("## Metrics")).match(/^\| `[^|]+/gm);
  const registered = metrics.all().map(({ name }) => name);
  // These need etcd or a cipher, and the tests of those read them.
  registered.push("leader_election_master_status", "kubevouch_encryption_stale_objects");
  expect(firstCells.join().match(/\w+/g).sort()).toEqual(registered.sort());
});

test("an open watch is counted until it ends", async () => {
  const { admin } = await testEngine();
  const open = async () => (await scrape(admin)).find((line) => line.startsWith("apiserver_longrunning_requests"));
  const { body } = await admin.open("GET", `${MAPS}?watch=true`);
  expect(await open()).toMatch(/verb="WATCH".* 1$/);
  body.cancel();
  expect(await open()).toMatch(/ 0$/);
});

test("nothing that a caller makes up becomes a label", async () => {
  const { admin, as } = await testEngine();
  for (const client of [admin, as("alice")]) {
    for (const url of [
      "/madeup",
      "/apis/madeup/v1/pods",
      "/api/madeup/pods",
      `${MAPS}/c/madeup`,
      `${MAPS}/madeup?dryRun=madeup`,
    ])
      await client.get(url);
    await client.send("MADEUP", MAPS);
  }
  expect((await scrape(admin)).filter((line) => /madeup/i.test(line))).toEqual([]);
});

test("a metric has a bounded number of series, and its labels stay text", () => {
  const metrics = new Metrics();
  const family = metrics.counter({ name: "n", help: "h", labels: ["l"] });
  for (let at = 0; at < 6000; at++) family.with(`"\n${at}`).add();
  expect(renderMetrics(metrics)).toContain('n{l="\\"\\n0"} 1\n');
  expect(renderMetrics(metrics)).toContain('n{l="other"} 1000\n');
});

test("during the shutdown delay only /readyz fails", async () => {
  const { admin, stop, pass } = await runningServer({ options: { shutdownDelayDuration: 5 * SECOND } });
  expect((await admin.get("/readyz?verbose")).body).toBe(
    "[+]ping ok\n[+]store ok\n[+]shutdown ok\nreadyz check passed\n",
  );
  const stopped = stop();
  const codes = [];
  for (const url of ["/readyz", "/readyz/shutdown", "/readyz?exclude=ping,shutdown", "/livez", "/healthz", MAPS])
    codes.push((await admin.get(url)).code);
  await pass(5 * SECOND);
  await stopped;
  expect(codes).toEqual([500, 500, 200, 200, 200, 200]);
});
