// A replica whose watch loses events finds that out, and never counts as current without them.
import { randomUUID } from "node:crypto";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { buildKeyLayout } from "../../../src/store/etcd/layout.ts";
import { random } from "../../parity/lib/objects.mjs";
import { startEtcd, startLossyProxy } from "../../support/etcd.ts";
import { compact, disarm, raiseAlarm } from "../../support/etcd-admin.ts";
import { describeWith } from "../../support/programs.ts";
import { eventually, replica } from "./support.ts";

describeWith(["etcd"], "a replica that is not told of every change", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  beforeAll(async () => {
    etcd = await startEtcd({ flags: ["--unsafe-no-fsync"] });
    return etcd.stop;
  });

  /** Both start with the things `grant` and `other`. `lose` has `far` miss the chosen events of some writes. */
  async function pair() {
    const layout = buildKeyLayout(randomUUID());
    const proxy = await startLossyProxy(etcd.urls[0]);
    onTestFinished(proxy.stop);
    onTestFinished(() => disarm(etcd.urls[0]));
    const [near, far] = await Promise.all([replica(etcd.urls, layout), replica([proxy.url], layout)]);
    for (const name of ["grant", "other"]) await far.put(name, 1);
    const lose = async (chosen, write) => {
      const from = (await near.mirror.client.range({ from: layout.head })).revision + 1;
      proxy.drop = (event) => event.revision === from && chosen(event);
      await write();
    };
    const expectRepaired = async (state) => {
      expect(await far.state()).toEqual(state);
      expect([proxy.dropped.length > 0, far.seen.includes("gap"), far.errors]).toEqual([true, true, []]);
    };
    return { near, far, proxy, layout, lose, expectRepaired };
  }

  const isGrant = ({ key }) => key.endsWith("/grant");
  const all = () => true;

  test.each([
    ["a deletion", undefined, { other: 1 }],
    ["an update", 2, { grant: 2, other: 1 }],
  ])("finds %s that is missing beside its head", async (_, spec, state) => {
    const { near, lose, expectRepaired } = await pair();
    await lose(isGrant, () => near.put("grant", spec));
    await expectRepaired(state);
  });

  test("finds a whole revision missing when the next one comes", async () => {
    const { near, lose, expectRepaired } = await pair();
    await lose(all, () => near.put("grant", 2));
    await near.put("other", 2);
    await expectRepaired({ grant: 2, other: 2 });
  });

  test("finds a whole revision missing when only the lease has changed since", async () => {
    const { near, layout, lose, expectRepaired } = await pair();
    await lose(all, () => near.put("grant", 2));
    await near.mirror.client.txn({ conditions: [], operations: [{ put: layout.lease, value: "" }] });
    await expectRepaired({ grant: 2, other: 1 });
  });

  test("finds a deletion by hand, and keeps the object whose revision that is given", async () => {
    const { near, far, layout, lose, expectRepaired } = await pair();
    await lose(all, () => near.mirror.client.delete({ from: `${layout.data}objects/things//grant` }));
    await near.put("other", 2);
    await far.mirror.audit();
    await expectRepaired({ other: 2 });
  });

  test("on a full etcd finds a missing deletion that a later one follows", async () => {
    const { near, lose, expectRepaired } = await pair();
    await raiseAlarm(etcd.urls[0]);
    await lose(isGrant, () => near.put("grant", undefined));
    await near.put("other", undefined);
    await expectRepaired({});
  });

  test("on a full etcd finds that the last deletion is missing", async () => {
    const { near, far, lose, expectRepaired } = await pair();
    await raiseAlarm(etcd.urls[0]);
    await far.put("other", undefined);
    await lose(all, () => near.put("grant", undefined));
    await expectRepaired({});
  });

  test("finds that the last update before etcd was full is missing", async () => {
    const { near, lose, expectRepaired } = await pair();
    await lose(all, () => near.put("grant", 2));
    await raiseAlarm(etcd.urls[0]);
    await near.put("other", undefined);
    await expectRepaired({ grant: 2 });
  });

  test("finds that the last deletion before etcd had space again is missing", async () => {
    const { near, far, lose, expectRepaired } = await pair();
    await raiseAlarm(etcd.urls[0]);
    await far.put("other", undefined);
    await lose(all, () => near.put("grant", undefined));
    await disarm(etcd.urls[0]);
    await near.put("new", 1);
    await expectRepaired({ new: 1 });
  });

  test("asks etcd nothing for a revision that its events prove, but does on a full etcd", async () => {
    const { near, far, lose } = await pair();
    const reads = vi.spyOn(far.mirror.client, "range");
    await far.store.catchUp(far.store.revision);
    expect(reads).not.toHaveBeenCalled();
    await near.put("third", 1);
    await raiseAlarm(etcd.urls[0]);
    await far.put("third", undefined);
    await far.state();
    await lose(all, () => near.put("grant", undefined));
    const revision = await near.put("other", undefined);
    await eventually(() => expect(far.store.revision).toBeGreaterThanOrEqual(revision));
    await far.store.catchUp(revision);
    expect([...far.store.list("things")]).toEqual([]);
  });

  test("never gives an old state, whichever events are lost and whenever etcd is full", async () => {
    const { near, far, proxy } = await pair();
    const [choices, losses] = [random(18), random(19)];
    proxy.drop = () => losses.next() < 0.15;
    let isFull = false;
    for (let round = 1; round <= 8; round++) {
      for (let step = 0; step < 8; step++) {
        if (choices.next() < 0.25) {
          isFull = !isFull;
          await (isFull ? raiseAlarm : disarm)(etcd.urls[0]);
        }
        const name = choices.one(["grant", "other", "a", "b"]);
        const exists = name in (await near.state());
        if (exists && (isFull || choices.next() < 0.3)) await near.put(name, undefined);
        else if (!isFull) await near.put(name, round * 10 + step);
      }
      // Only a refusal is tried again.
      expect(await eventually(far.state)).toEqual(await near.state());
    }
    expect(proxy.dropped.length).toBeGreaterThan(3);
  }, 60_000);

  test("finds the deletion that etcd itself leaves out of a watch from a compacted revision", async () => {
    const layout = buildKeyLayout(randomUUID());
    const near = await replica(etcd.urls, layout);
    await near.put("grant", 1);
    const far = await replica(etcd.urls, layout);
    // The deletion and the compaction fall between the replica's look at the history and its new watch.
    const own = far.mirror.client;
    const { watch } = own;
    const resumed = new Promise<void>((resolve) => {
      own.watch = async (...parameters) => {
        own.watch = watch;
        await near.put("grant", undefined);
        await compact(etcd.urls[0]);
        resolve();
        return own.watch(...parameters);
      };
    });
    own.moveOn();
    await resumed;
    expect(await far.state()).toEqual({});
  });
});
