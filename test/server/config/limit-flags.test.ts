import { Command } from "commander";
import { expect, test } from "vitest";
import { buildServerOptions, serveFlags } from "../../../src/cli/commands/serve/options.ts";

function optionsOf(...flags) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  for (const option of serveFlags()) command.addOption(option);
  return buildServerOptions(command.parse(flags, { from: "user" }).opts());
}

test.each([
  ["--max-requests-inflight", "maxRequestsInflight", 400],
  ["--max-mutating-requests-inflight", "maxMutatingRequestsInflight", 200],
  ["--max-watches", "maxWatches", 500_000],
  ["--max-watches-per-user", "maxWatchesPerUser", 50_000],
  ["--max-connections", "maxConnections", 50_000],
])("%s takes a whole number", (flag, option, fallback) => {
  expect([optionsOf()[option], optionsOf(`${flag}=7`)[option], optionsOf(`${flag}=0`)[option]]).toEqual([
    fallback,
    7,
    0,
  ]);
  for (const bad of ["-1", "1.5", ""]) expect(() => optionsOf(`${flag}=${bad}`)).toThrow("whole number");
});
