import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { cluster } from "./support.ts";

const NODE = "/api/v1/nodes/node-a";
const LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-a";

async function beating() {
  const it = await cluster();
  it.startAgent();
  const read = async (path) => (await it.server.admin.get(path)).body;
  const condition = async (type) => (await read(NODE)).status?.conditions?.find((each) => each.type === type);
  await it.soon(() => condition("Ready")).toMatchObject({ status: "True" });
  await it.soon(async () => (await read(LEASE)).kind).toBe("Lease");
  return { it, read, condition };
}

test("renews a Lease that its Node owns, and writes the Node only every five minutes", async () => {
  const { it, read, condition } = await beating();
  const [node, lease, ready] = [await read(NODE), await read(LEASE), await condition("Ready")];
  expect(lease).toMatchObject({
    metadata: { ownerReferences: [{ kind: "Node", uid: node.metadata.uid }] },
    spec: { holderIdentity: "node-a", leaseDurationSeconds: 40 },
  });
  await it.soon(async () => (await read(LEASE)).spec.renewTime).not.toBe(lease.spec.renewTime);
  expect(await read(NODE)).toEqual(node);
  it.clock.advance(5 * MINUTE);
  await it.soon(async () => (await condition("Ready")).lastHeartbeatTime).not.toBe(ready.lastHeartbeatTime);
  expect((await condition("Ready")).lastTransitionTime).toBe(ready.lastTransitionTime);
});

test("recovers from Unknown and from a deleted Lease, and keeps another reporter's condition", async () => {
  const { it, read, condition } = await beating();
  const conditions = ["Ready", "Other"].map((type) => ({ type, status: "Unknown" }));
  await it.server.admin.patch(`${NODE}/status`, { status: { conditions } });
  await it.server.admin.delete(LEASE);
  await it.soon(() => condition("Ready")).toMatchObject({ status: "True" });
  await it.soon(async () => (await read(LEASE)).kind).toBe("Lease");
  expect(await condition("Other")).toMatchObject({ status: "Unknown" });
});
