import { expect, test, vi } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { SharedReads } from "../../src/registry/shared-reads.ts";

test("callers that resume together do a slice's worth of work, and the rest in later turns", async ({
  onTestFinished,
}) => {
  let [now, made] = [0, 0];
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  const costly = {
    id: "costly",
    // biome-ignore lint/correctness/useYield: It is done in one step.
    *make({ revision }) {
      now += 3;
      made++;
      return revision;
    },
    bytesOf: () => 1,
  };
  const reads = new SharedReads(systemClock);
  const revisions = Array.from({ length: 50 }, (_, index) => index);
  const results = revisions.map((revision) => reads.derive(costly, { revision }, "tenant", false));
  expect(made).toBe(2);
  expect(await Promise.all(results)).toEqual(revisions);
});
