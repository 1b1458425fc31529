import { execFile, spawnSync } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { describeWith } from "../support/programs.ts";

const bench = (flags) => promisify(execFile)(process.execPath, ["bench/main.mjs", ...flags.split(" ")]);
const canPin = ["0", "1"].every((core) => spawnSync("taskset", ["-c", core, "true"]).status === 0);

describeWith(["openssl"], "the benchmark", () => {
  test.runIf(canPin)("gives a number for each figure", { timeout: 90_000 }, async () => {
    const parts = "latency,node-secret,unseen-tokens,watches,writes,list,restart,decisions";
    const sizes = "--pods 60 --bindings 10 --tokens 10 --watches 20 --seconds 0.05";
    const table = JSON.parse((await bench(`--only kubevouch --parts ${parts} ${sizes} --json`)).stdout);
    expect(table["32 clients: reviews/s"].kubevouch).toBeGreaterThan(0);
    for (const row of Object.values(table)) expect(row).toEqual({ kubevouch: expect.any(Number) });
  });
});
