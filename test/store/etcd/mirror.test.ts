// What a replica does when etcd goes away, forgets, or is put back.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { EtcdClient } from "../../../src/store/etcd/client.ts";
import { Compactor } from "../../../src/store/etcd/compactor.ts";
import { LocalCopy } from "../../../src/store/etcd/copy.ts";
import { buildKeyLayout, declareFormat, moveHead } from "../../../src/store/etcd/layout.ts";
import { ReadBarrier } from "../../../src/store/etcd/read-barrier.ts";
import { startEtcd, startProxy } from "../../support/etcd.ts";
import { describeWith } from "../../support/programs.ts";
import { clientOf, eventually, recordingLog, replica, UNAVAILABLE } from "./support.ts";

test("a caller never gets a confirmation that began before it asked, and those who wait share one", async () => {
  const confirmations = [];
  const currency = new ReadBarrier(() => new Promise((resolve) => confirmations.push(resolve)), recordingLog().log);
  const done = [];
  const ask = (name) => currency.catchUp().then(() => done.push(name));
  const first = ask("first");
  await vi.waitFor(() => expect(confirmations).toHaveLength(1));
  const later = [ask("second"), ask("third")];
  confirmations[0]();
  await first;
  await vi.waitFor(() => expect(confirmations).toHaveLength(2));
  expect(done).toEqual(["first"]);
  confirmations[1]();
  await Promise.all(later);
  expect(confirmations).toHaveLength(2);
});

/** A barrier whose confirmations the test answers. `begun` lets the event loop turn, and counts them. */
function busyBarrier() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const confirmations = [];
  const barrier = new ReadBarrier(() => new Promise((resolve) => confirmations.push(resolve)), recordingLog().log);
  const ask = (count) => Promise.all(Array.from({ length: count }, () => barrier.catchUp()));
  const begun = async () => {
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    return confirmations.length;
  };
  return { confirmations, ask, begun };
}

test("busy callers come to share one confirmation, and one who is left alone still gets its own", async () => {
  const { confirmations, ask, begun } = busyBarrier();
  ask(3);
  expect(await begun()).toBe(1);
  ask(3);
  confirmations[0]();
  expect(await begun()).toBe(1);
  ask(3);
  expect(await begun()).toBe(2);
  confirmations[1]();
  await begun();
  const alone = ask(1);
  expect(await begun()).toBe(2);
  vi.advanceTimersByTime(2);
  expect(await begun()).toBe(3);
  confirmations[2]();
  await alone;
});

test("the time that answering takes is not taken from the wait for busy callers", async () => {
  const { confirmations, ask, begun } = busyBarrier();
  const answered = ask(4).then(() => vi.advanceTimersByTime(50));
  await begun();
  ask(1);
  confirmations[0]();
  await answered;
  expect(await begun()).toBe(1);
  ask(4);
  expect(await begun()).toBe(2);
});

test("a few callers are never held up", async () => {
  const { confirmations, ask, begun } = busyBarrier();
  ask(2);
  await begun();
  ask(1);
  confirmations[0]();
  expect(await begun()).toBe(2);
});

test("reading everything again is no gap if nothing has changed, and two objects of one revision are refused", () => {
  const layout = buildKeyLayout();
  const entry = (key, revision) => ({ key: layout.prefix + key, value: Buffer.from(key), revision, created: revision });
  const stored = [entry("data/objects/a", 5), entry("head", 5)];
  const copy = new LocalCopy(layout, { offset: 0 });
  copy.replace(stored, 6);
  const heard = [];
  copy.follow("", ({ key }) => heard.push(key));
  copy.followProgress({ advance() {}, skip: () => heard.push("gap") });
  copy.replace([...stored, entry("lease", 8)], 9);
  expect([heard, copy.revision, copy.position]).toEqual([[], 5, 9]);
  expect(() => copy.apply([entry("data/objects/b", 10), entry("data/objects/c", 10)])).toThrow(/another program/);
  const deletion = { ...entry("data/objects/a", 10), value: undefined };
  expect(() => copy.apply([entry("data/objects/b", 10), deletion])).toThrow(/another program/);
  expect(heard).toEqual([]);
});

test("the connections to a member that never answers are closed when it is given up", async () => {
  const [accepted, ended] = [[], []];
  const silent = createServer((socket) => accepted.push(socket.resume().on("close", () => ended.push(socket))));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const client = new EtcdClient([`https://127.0.0.1:${silent.address().port}`], {});
  client.txn({ conditions: [], operations: [] }).catch(() => {});
  await eventually(() => expect(accepted).toHaveLength(1));
  client.close();
  await vi.waitFor(() => expect(ended).toHaveLength(1), { timeout: 5000 });
});

describeWith(["etcd"], "replicas of a store", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  beforeAll(async () => {
    etcd = await startEtcd();
    return etcd.stop;
  });

  /** `far` reaches etcd through the proxy. */
  async function pair() {
    const layout = buildKeyLayout(randomUUID());
    const proxy = await startProxy(etcd.urls[0]);
    onTestFinished(proxy.stop);
    const [near, far] = await Promise.all([replica(etcd.urls, layout), replica([proxy.url], layout)]);
    return { near, far, proxy, layout, client: near.mirror.client };
  }

  test("one reads at once what the other wrote, at the same revision", async () => {
    const { near, far } = await pair();
    for (let round = 1; round <= 50; round++) {
      const revision = await near.put("x", round);
      expect([await far.state(), far.store.revision]).toEqual([{ x: round }, revision]);
    }
  });

  test("a write beside the objects moves every replica's revision alike", async () => {
    const { near, far, layout } = await pair();
    const revision = await near.mirror.write({ key: "keys/k", expected: 0, value: Buffer.from("k") });
    await far.store.catchUp();
    expect([far.store.revision, (await replica(etcd.urls, layout)).store.revision]).toEqual([revision, revision]);
    expect(far.seen).toEqual([]);
  });

  test.each(["reset", "black-hole"])("one that is cut off by a %s refuses, and then misses nothing", async (how) => {
    const { near, far, proxy } = await pair();
    await far.put("x", 1);
    proxy.cut(how);
    await near.put("x", 2);
    await near.put("x", undefined);
    await expect(far.state()).rejects.toMatchObject(UNAVAILABLE);
    proxy.heal();
    expect(await eventually(far.state)).toEqual({});
    expect(far.seen).toEqual([
      ["x", undefined, 1],
      ["x", 1, 2],
      ["x", 2, undefined],
    ]);
  });

  test("after a compaction it gets the net effect, deletions first and then in order of creation", async () => {
    const { near, far, proxy, client } = await pair();
    for (const name of ["kept", "changed", "deleted", "remade"]) await far.put(name, 1);
    const before = far.store.revision;
    proxy.cut();
    far.seen.length = 0;
    const writes = [
      ["owner", 1],
      ["dependent", 1],
      ["owner", 2],
      ["changed", 2],
      ["deleted"],
      ["remade"],
      ["remade", 2],
    ];
    for (const [name, spec] of writes) await near.put(name, spec);
    await client.compact(near.store.revision);
    proxy.heal();
    expect(await eventually(far.state)).toEqual(await near.state());
    expect(far.seen).toEqual([
      "gap",
      ["deleted", 1, undefined],
      ["remade", 1, undefined],
      ["changed", 1, 2],
      ["owner", undefined, 2],
      ["dependent", undefined, 1],
      ["remade", undefined, 2],
    ]);
    expect(() => far.store.changesAfter(before, 10)).toThrow(expect.objectContaining({ code: 410 }));
    const reached = far.store.revision;
    await far.put("kept", 2);
    expect(
      far.store
        .changesAfter(reached, 10)
        .map(({ key, previous }) => far.store.valueAt(key, previous, reached).object().spec),
    ).toEqual([1]);
  });

  test("a follower can list while it gets the net effect", async () => {
    const { near, far, proxy, client } = await pair();
    const listed = [];
    far.store.follow("things", () => listed.push([...far.store.list("things")].length));
    proxy.cut();
    for (const name of ["a", "b"]) await near.put(name, 1);
    await client.compact((await client.txn({ conditions: [], operations: [moveHead(near.mirror.layout)] })).revision);
    proxy.heal();
    await eventually(() => expect(far.seen).toHaveLength(3));
    expect([await eventually(far.state), listed]).toEqual([{ a: 1, b: 1 }, [1, 2]]);
  });

  test("a deletion by hand that was compacted away costs no other object, and no watch passes over it", async () => {
    const { far, proxy, client, layout } = await pair();
    for (const name of ["removed", "newest"]) await far.put(name, 1);
    const before = far.store.revision;
    proxy.cut();
    const operations = [{ delete: { from: `${layout.data}objects/things//removed` } }];
    await client.compact((await client.txn({ conditions: [], operations })).revision);
    proxy.heal();
    await eventually(() => expect(far.seen).toContain("gap"));
    expect([...far.store.list("things")].map(({ metadata }) => metadata.name)).toEqual(["newest"]);
    expect(() => far.store.changesAfter(before, 10)).toThrow(expect.objectContaining({ code: 410 }));
  });

  test("a small value keeps no more than its own bytes in memory", async () => {
    const { near } = await pair();
    await near.put("x", 1);
    const { value } = near.mirror.get("objects/things//x");
    expect(value.buffer.byteLength).toBe(value.length);
  });

  test("data that was replaced is never served from the old copy", async () => {
    const { near, far, proxy, client, layout } = await pair();
    await far.put("x", 1);
    proxy.cut();
    const other = clientOf(etcd.urls);
    await client.txn({ conditions: [], operations: [{ delete: layout.all }] });
    await other.compact((await other.txn({ conditions: [], operations: declareFormat(layout, 0) })).revision);
    proxy.heal();
    for (const { errors, state } of [near, far]) {
      await eventually(() => expect(errors).toContainEqual(expect.objectContaining({ cause: expect.any(String) })));
      await expect(state()).rejects.toMatchObject(UNAVAILABLE);
    }
  });

  test("revisions lie above the offset, and none at or below it can be expected", async () => {
    const layout = buildKeyLayout(randomUUID());
    await clientOf(etcd.urls).txn({ conditions: [], operations: declareFormat(layout, 1_000_000) });
    const { put, mirror } = await replica(etcd.urls, layout);
    expect(await put("x", 1)).toBeGreaterThan(1_000_000);
    expect(await put("x", 2)).toBeGreaterThan(1_000_000);
    expect(await mirror.write({ key: "keys/k", expected: 1_000_000, value: Buffer.from("k") })).toBeUndefined();
  });

  test("an object too large for etcd is refused with 413", async () => {
    const { near } = await pair();
    for (const size of [1.6, 2.5])
      await expect(near.put("x", "x".repeat(size * 2 ** 20))).rejects.toMatchObject({ code: 413 });
    expect(await near.put("x", "x".repeat(2 ** 20))).toBeGreaterThan(0);
  });

  test.each([
    ["pods/a/b", "k8s", /another program's or those of an unfinished restore/],
    ["format", "[]", /is not kubevouch's/],
    ["format", '{"format":3}', /has format 3 .* use a newer kubevouch/],
  ])("a prefix with %s = %s is refused and left alone", async (key, value, message) => {
    const [client, layout] = [clientOf(etcd.urls), buildKeyLayout(randomUUID())];
    await client.txn({ conditions: [], operations: [{ put: layout.prefix + key, value }] });
    await expect(replica(etcd.urls, layout)).rejects.toThrow(message);
    expect((await client.range(layout.all)).entries).toHaveLength(1);
  });

  test("compaction keeps an interval of history, and another replica takes it over", async () => {
    const { near, client, layout } = await pair();
    const [first, second] = [new Compactor(client, layout), new Compactor(client, layout)];
    const isKept = (revision) => client.range({ from: layout.head, revision }).then(Boolean, () => false);
    const old = await near.put("x", 1);
    await first.round();
    await second.round();
    expect(await isKept(old)).toBe(true);
    const recent = await near.put("x", 2);
    await first.round();
    await second.round();
    expect([await isKept(old), await isKept(recent)]).toEqual([false, true]);
    await second.round();
    expect(await isKept(recent)).toBe(false);
  });

  test("an etcd that is put back to a snapshot is noticed, even once its revisions have caught up", async () => {
    const own = await startEtcd();
    onTestFinished(own.stop);
    const [member] = own.members;
    const [layout, proxy] = [buildKeyLayout(), await startProxy(member.url)];
    onTestFinished(proxy.stop);
    const far = await replica([proxy.url], layout);
    await member.kill();
    cpSync(member.dataDir, `${member.dataDir}.old`, { recursive: true });
    await member.restart();
    await eventually(() => far.put("grant", 1));
    proxy.cut();
    await member.kill();
    rmSync(member.dataDir, { recursive: true });
    cpSync(`${member.dataDir}.old`, member.dataDir, { recursive: true });
    await member.restart();
    const fresh = await replica(own.urls, layout);
    for (const spec of [1, 2, 3]) await fresh.put("other", spec);
    proxy.heal();
    await eventually(() => expect(far.errors).toContainEqual(expect.objectContaining({ cause: expect.any(String) })));
    await expect(far.state()).rejects.toMatchObject(UNAVAILABLE);
  });
});
