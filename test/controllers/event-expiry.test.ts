import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { object } from "../parity/lib/objects.mjs";
import { cluster, KEEP } from "./support.ts";

const event = (name, metadata = {}) =>
  object("v1", "Event", name, "default", {
    metadata,
    involvedObject: { kind: "Pod", namespace: "default", name: "p" },
  });

test("an Event goes an hour after its last write, whatever its finalizers", async () => {
  const { create, change, exist, clock } = await cluster();
  const [renewed, left] = [await create(event("renewed")), await create(event("left", { finalizers: [KEEP] }))];
  clock.advance(30 * MINUTE);
  await change(renewed, { labels: { a: "b" } });
  clock.advance(30 * MINUTE - 1);
  expect(await exist(renewed, left)).toEqual([true, true]);
  clock.advance(1);
  expect(await exist(renewed, left)).toEqual([true, false]);
  clock.advance(30 * MINUTE);
  expect(await exist(renewed)).toEqual([false]);
});

test("a restart does not prolong its life", async () => {
  const first = await cluster();
  for (const name of ["c", "b", "a"]) {
    await first.create(event(name));
    first.clock.advance(10 * MINUTE);
  }
  await first.change(event("c"), { labels: { a: "b" } });
  const { exist, clock } = await first.restart();
  clock.advance(40 * MINUTE);
  expect(await exist(event("a"), event("b"), event("c"))).toEqual([true, false, true]);
  clock.advance(10 * MINUTE);
  expect(await exist(event("a"), event("c"))).toEqual([false, true]);
});

test("the time of the write is not shown, and a write that changes nothing is none", async () => {
  const { create, admin, read, clock } = await cluster();
  const created = await create(event("e"));
  clock.advance(MINUTE);
  const answers = [
    await admin.put("/api/v1/namespaces/default/events/e", created),
    await admin.get("/api/v1/events"),
    await admin.get("/apis/events.k8s.io/v1/events"),
  ];
  expect(answers.map(({ code }) => code)).toEqual([200, 200, 200]);
  expect(JSON.stringify(answers)).not.toContain("writtenAt");
  expect(await read(created)).toEqual(created);
});

test("many Events that are due together all go", async () => {
  const { create, store, idle, clock } = await cluster({ options: { eventTtl: MINUTE } });
  await Promise.all(Array.from({ length: 600 }, (_, n) => create(event(`e${n}`))));
  await idle();
  clock.advance(MINUTE);
  await idle();
  expect([...store.list("events")]).toEqual([]);
});

test("a lifetime of 0 keeps Events until a start with another", async () => {
  const first = await cluster({ options: { eventTtl: 0 } });
  await first.create(event("e"));
  first.clock.advance(DAY);
  expect(await first.exist(event("e"))).toEqual([true]);
  const second = await first.restart({ eventTtl: HOUR });
  expect(await second.exist(event("e"))).toEqual([false]);
});
