import { expect, onTestFinished, test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { saysYes, WAYS } from "./clients/access.ts";
import { layGroundwork } from "./clients/load.ts";
import { etcdOf } from "./faults/etcd.ts";
import { Site } from "./site.ts";

const CHANGES = 1000;

describeWith(["openssl", "etcd"], "two replicas", () => {
  test("1,000 alternating grants and revocations on one give no stale answer on the other", async () => {
    const site = new Site();
    onTestFinished(() => site.close());
    const etcd = await etcdOf(site);
    const [writer, judge] = await site.addReplicas(etcd.urls, etcd.urls);
    await layGroundwork(writer);
    const succeeded = async (replica, method, path, object) => {
      const { code, body } = await replica.send(method, path, object);
      expect([200, 201], body.message).toContain(code);
      return body;
    };
    const ways = Object.entries(WAYS);
    const stale = [];
    for (let change = 0; change < CHANGES; change += 2) {
      const [name, give] = ways[change % ways.length];
      const { path, question } = await give((...request) => succeeded(writer, "POST", ...request), name);
      if (!saysYes(await succeeded(judge, "POST", ...question))) stale.push(`${change}: refused a new ${name}`);
      await succeeded(writer, "DELETE", path);
      if (saysYes(await succeeded(judge, "POST", ...question))) stale.push(`${change}: allowed a revoked ${name}`);
    }
    expect(stale).toEqual([]);
  }, 600_000);
});
