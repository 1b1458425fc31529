import { test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { startProductOnEtcd } from "./lib/servers.mjs";
import { differences, Suite } from "./lib/suite.mjs";

const suite = new Suite();

/** Those that lean most on the store. `npm run parity -- check --etcd` runs them all. */
const NAMES = suite.names([
  "api-lifecycle",
  "api-lists",
  "api-objects",
  "api-watch",
  "core-walkthrough",
  "node-edges",
  "rbac-aggregation",
  "token-legacy",
  "token-revocation",
]);

describeWith(["openssl", "etcd"], "parity on etcd", () => {
  test.concurrent.for(NAMES)("%s", { timeout: 300_000 }, async (name, { expect }) => {
    const outcome = await suite.compare(name, startProductOnEtcd);
    expect(outcome.wrong.length + (outcome.error ? 1 : 0), `\n${differences(outcome)}\n`).toBe(0);
  });
});
