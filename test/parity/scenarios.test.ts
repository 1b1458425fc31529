import { test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { startProduct } from "./lib/servers.mjs";
import { differences, Suite } from "./lib/suite.mjs";

const suite = new Suite();

// Only neighbours run concurrently, so scenarios that need the same programs stand together.
const groups = new Map<string, string[]>();
for (const name of suite.names([""])) {
  const needs = ["openssl", ...suite.clients(name)].join(", ");
  groups.set(needs, [...(groups.get(needs) ?? []), name]);
}

for (const [needs, names] of groups) {
  describeWith(needs.split(", "), `${names.length} parity scenario(s) with ${needs}`, () => {
    test.concurrent.for(names)("%s", { timeout: 300_000 }, async (name, { expect }) => {
      const outcome = await suite.compare(name, startProduct);
      expect(outcome.wrong.length + (outcome.error ? 1 : 0), `\n${differences(outcome)}\n`).toBe(0);
    });
  });
}
