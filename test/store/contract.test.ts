// What every backend must keep, seen through the store.
import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { silentLog } from "../../src/base/log.ts";
import { EmbeddedBackend } from "../../src/store/embedded-backend.ts";
import { EtcdBackend } from "../../src/store/etcd/backend.ts";
import { EtcdClient } from "../../src/store/etcd/client.ts";
import { buildKeyLayout } from "../../src/store/etcd/layout.ts";
import { EtcdMirror } from "../../src/store/etcd/mirror.ts";
import { DEFAULT_HISTORY } from "../../src/store/history.ts";
import { MemoryJournal } from "../../src/store/journal.ts";
import { openLmdbJournal } from "../../src/store/lmdb/journal.ts";
import { Store } from "../../src/store/store.ts";
import { startEtcd } from "../support/etcd.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { describeWith } from "../support/programs.ts";

/** Each makes a new, empty place, and returns the function that opens it. */
const JOURNALS = {
  memory() {
    const journal = new MemoryJournal();
    return async () => journal;
  },
  lmdb() {
    const folder = folderWith({});
    return () => openLmdbJournal(folder);
  },
};

async function open(backend, limits = {}) {
  const clock = new ManualClock();
  const store = new Store({
    backend,
    clock,
    log: silentLog,
    history: { ...DEFAULT_HISTORY, ...limits },
  });
  const seen = [];
  store.follow("things", ({ name, before, after }) => seen.push([name, before?.spec, after?.spec]));
  await store.start();
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= store.close());
  onTestFinished(close);
  const write = (name, expected, spec, namespace = "a") =>
    store.commit(
      { resource: "things", namespace, name },
      expected,
      spec === undefined ? undefined : { metadata: { name, namespace }, spec },
    );
  const put = (name, spec) => write(name, Number(store.get("things", "a", name)?.metadata.resourceVersion ?? 0), spec);
  const at = (revision) =>
    Object.fromEntries([...store.range({ resource: "things", revision })].map((o) => [o.metadata.name, o.spec]));
  return { store, clock, seen, write, put, at, close };
}

function contract(newPlace) {
  test("a write counts only over the expected revision", async () => {
    const { write, store } = await open(await newPlace()());
    const first = await write("x", 0, 1);
    expect(await write("x", 0, 2)).toBeUndefined();
    expect(await write("x", first + 1, undefined)).toBeUndefined();
    expect(await write("x", first, 3)).toBeGreaterThan(first);
    expect(store.get("things", "a", "x").spec).toBe(3);
  });

  test("a shared object cannot be changed, and follows every write at once", async () => {
    const { put, store } = await open(await newPlace()());
    const shared = () => store.getShared("things", "a", "x");
    await put("x", { list: [1] });
    expect(shared()).toBe(shared());
    expect(() => shared().spec.list.push(2)).toThrow(TypeError);
    for (const spec of ["small", "large".repeat(300_000), undefined, "again"]) {
      await put("x", spec);
      expect(shared()).toEqual(store.get("things", "a", "x"));
      expect(shared()?.spec).toBe(spec);
    }
  });

  test("of racing writes one wins, and the others can read it when they learn so", async () => {
    const { write, store } = await open(await newPlace()());
    const raced = await Promise.all(
      [1, 2, 3].map(async (n) => [await write("x", 0, n), store.get("things", "a", "x").spec]),
    );
    const { spec } = store.get("things", "a", "x");
    expect(raced).toEqual([1, 2, 3].map((n) => [n === spec ? store.revision : undefined, spec]));
  });

  test("nothing is visible before it is durable, and listeners know before the writer does", async () => {
    const { write, store, seen } = await open(await newPlace()());
    const writing = write("x", 0, 1).then(() => [...seen]);
    expect([store.get("things", "a", "x"), seen]).toEqual([undefined, []]);
    expect(await writing).toEqual([["x", undefined, 1]]);
  });

  test("a namespace's range leaves out those that share its start, even for a forged position", async () => {
    const { write, store } = await open(await newPlace()());
    for (const namespace of ["a", "a-2", "a0", "b"]) await write("x", 0, namespace, namespace);
    const specs = (range) =>
      [...store.range({ resource: "things", revision: store.revision, ...range })].map(({ spec }) => spec);
    expect(specs({})).toEqual(["a-2", "a", "a0", "b"]);
    expect(specs({ namespace: "a" })).toEqual(["a"]);
    expect(specs({ namespace: "b", after: { namespace: "", name: "a" } })).toEqual(["b"]);
  });

  test("history ends by count and by age with a 410", async () => {
    const { put, at, store, clock } = await open(await newPlace()(), { steps: 2 });
    const revisions = [await put("x", 1), await put("x", 2), await put("x", 3), await put("x", 4)];
    expect(at(revisions[1])).toEqual({ x: 2 });
    expect(() => at(revisions[0])).toThrow(expect.objectContaining({ code: 410 }));
    clock.advance(6 * MINUTE);
    expect(() => store.changesAfter(revisions[2], 10)).toThrow(expect.objectContaining({ code: 410 }));
    expect(at(revisions[3])).toEqual({ x: 4 });
  });

  test("history ends by the size of the values that were replaced, however small their successors", async () => {
    const { put, at } = await open(await newPlace()(), { bytes: 15_000 });
    const large = "l".repeat(10_000);
    const first = await put("x", large);
    await put("x", 1);
    expect(at(first)).toEqual({ x: large });
    const second = await put("y", large);
    await put("y", 1);
    expect(() => at(first)).toThrow(expect.objectContaining({ code: 410 }));
    expect(at(second)).toEqual({ x: 1, y: large });
  });

  test("every kept revision reads as it was, and a restart loses nothing and revives nothing", async () => {
    const writes = fc.array(
      fc.tuple(fc.constantFrom("x", "y", "é".repeat(3000)), fc.option(fc.nat(), { nil: undefined, freq: 3 })),
      { minLength: 8, maxLength: 20 },
    );
    const property = fc.asyncProperty(writes, async (list) => {
      const place = newPlace();
      const { put, at, store, close } = await open(await place(), { steps: 4 });
      const state = {};
      const states = [];
      for (const [name, spec] of list) {
        if (spec === undefined && !(name in state)) continue;
        const revision = await put(name, spec);
        if (spec === undefined) delete state[name];
        else state[name] = spec;
        states.push([revision, { ...state }]);
      }
      for (const [revision, expected] of states.slice(-5)) expect(at(revision)).toEqual(expected);
      await close();
      const again = await open(await place());
      expect(again.at(again.store.revision)).toEqual(state);
      expect(Object.fromEntries(again.seen.map(([name, , spec]) => [name, spec]))).toEqual(state);
      expect(await again.put("z", 1)).toBeGreaterThan(store.revision);
      await again.close();
    });
    await fc.assert(property, { seed: 7, numRuns: 10 });
  });

  test("an index that throws closes the store to requests", async () => {
    const { put, store } = await open(await newPlace()());
    store.follow("things", () => {
      throw new Error("a bug");
    });
    await put("x", 1);
    expect(() => store.catchUp()).toThrow(expect.objectContaining({ code: 503 }));
  });
}

describe.each(Object.entries(JOURNALS))("%s", (_, newJournal) => {
  contract(() => {
    const place = newJournal();
    return async () => new EmbeddedBackend(await place());
  });

  test("a write that cannot be flushed fails and changes nothing", async () => {
    const place = newJournal();
    const journal = await place();
    const { put, at, store, close } = await open(new EmbeddedBackend(journal), { steps: 0 });
    await put("x", 1);
    const { write } = journal;
    await put("x", 2);
    journal.write = () => Promise.reject(new Error("disk full"));
    await expect(put("x", 3)).rejects.toThrow("disk full");
    expect(at(store.revision)).toEqual({ x: 2 });
    journal.write = write;
    await put("x", undefined);
    await close();
    expect((await open(new EmbeddedBackend(await place()))).seen).toEqual([]);
  });
});

describeWith(["etcd"], "etcd", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  beforeAll(async () => {
    etcd = await startEtcd();
    return etcd.stop;
  });
  contract(() => {
    const layout = buildKeyLayout(randomUUID());
    return async () => new EtcdBackend(await EtcdMirror.open(new EtcdClient(etcd.urls), layout, silentLog));
  });
});

test("a data directory has one user at a time", async () => {
  const place = JOURNALS.lmdb();
  const first = await place();
  await expect(place()).rejects.toThrow(/in use by process/);
  await first.close();
  await (await place()).close();
});
