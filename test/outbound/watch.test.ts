import { expect, onTestFinished, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { listAndWatch } from "../../src/outbound/watch.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { mockServer } from "../support/mock-collections.ts";

const named = (name, resourceVersion = "1") => ({ metadata: { name, resourceVersion } });

async function following() {
  const mock = await mockServer(() => [named("a")]);
  const [clock, ending, states, failures] = [new ManualClock(), new AbortController(), [], []];
  onTestFinished(() => ending.abort());
  void listAndWatch(mock.endpoint, {
    path: "/things",
    fieldSelector: "",
    clock,
    signal: ending.signal,
    onState: (objects) => states.push(objects.map(({ metadata }) => metadata.name).join()),
    onFailure: ({ message }) => failures.push(message),
  });
  const watch = async (index) => {
    const look = () => {
      clock.advance(SECOND / 4);
      return mock.watches[index];
    };
    await expect.poll(look, { interval: 10, timeout: 5000 }).toBeDefined();
    return mock.watches[index];
  };
  return { mock, clock, states, failures, watch, first: await watch(0) };
}

test.each(["end", "destroy"])("resumes from the last event or bookmark after the stream's %s", async (ending) => {
  const { mock, states, first, watch } = await following();
  first.send("ADDED", named("b", "101"));
  first.send("DELETED", named("a", "102"));
  first.response.write(`${JSON.stringify({ type: "BOOKMARK", object: named(undefined, "150") })}\n{"type":"ADD`);
  await expect.poll(() => states).toEqual(["a", "a,b", "b"]);
  first.response[ending]();
  expect([first.from, (await watch(1)).from, mock.lists]).toEqual(["100", "150", 1]);
});

test("lists again, with no complaint, when its version has expired", async () => {
  const { states, failures, first, watch } = await following();
  first.send("ADDED", named("b", "101"));
  first.send("ERROR", { kind: "Status", code: 410, reason: "Expired" });
  expect((await watch(1)).from).toBe("200");
  expect({ states, failures }).toEqual({ states: ["a", "a,b", "a"], failures: [] });
});

test("reports rubbish and lists again", async () => {
  const { failures, first, watch } = await following();
  first.response.write("<html>\n");
  expect((await watch(1)).from).toBe("200");
  expect(failures).toEqual(["a watch event cannot be read"]);
});

test("gives up a connection that stays silent", async () => {
  const { mock, clock, watch } = await following();
  clock.advance(11 * MINUTE);
  await watch(1);
  expect(mock.watches).toHaveLength(2);
});
