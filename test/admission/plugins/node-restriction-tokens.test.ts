import { describe, expect, it, vi } from "vitest";
import { nodeRestriction } from "../../../src/admission/plugins/node-restriction/index.ts";
import { resourceAttributesFor } from "../../../src/model/attributes.ts";
import { CSI_DRIVERS } from "../../../src/model/types/storage.ts";
import { MemoryCluster } from "../../../src/store/memory-cluster.ts";
import { NODE_A, outcome, pod, projected, volume, write } from "../support.ts";

function cluster(podSpec) {
  const objects = new MemoryCluster();
  objects.put("pods", pod({ nodeName: "a", ...podSpec }));
  for (const name of ["disk.test", "ebs.csi.aws.com"])
    objects.put(CSI_DRIVERS, { metadata: { name }, spec: { tokenRequests: [{ audience: "vault" }] } });
  objects.put("persistentvolumes", { metadata: { name: "csi" }, spec: { csi: { driver: "disk.test" } } });
  objects.put("persistentvolumes", { metadata: { name: "ebs" }, spec: { awsElasticBlockStore: {} } });
  for (const [name, volumeName] of Object.entries({ "web-v": "csi", old: "ebs", unbound: undefined }))
    objects.put("persistentvolumeclaims", { metadata: { namespace: "shop", name }, spec: { volumeName } });
  return objects;
}

function ask(podSpec, { audiences, binding, authorize = () => ({ decision: "no-opinion" }) }) {
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: "web", uid: "pod-uid", ...binding };
  const object = { metadata: { namespace: "shop", name: "account" }, spec: { audiences, boundObjectRef } };
  const plugin = nodeRestriction({ objects: cluster(podSpec), authorizer: { authorize } });
  return outcome(plugin, write("CREATE", "serviceaccounts/token", { user: NODE_A, object }));
}

const automounted = projected({ serviceAccountToken: {} });
const claim = (claimName) => volume({ persistentVolumeClaim: { claimName } });

describe("a node's token requests", () => {
  it.each([
    [{}, "ok"],
    [{ kind: "Node" }, 403],
    [{ apiVersion: "" }, 403],
    [{ uid: "" }, 403],
    [{ uid: "predecessor" }, 403],
    [{ name: "absent" }, 404],
  ])("bound with %j: %s", async (binding, expected) => expect(await ask(automounted, { binding })).toBe(expected));

  it("refuses another node's pod", async () => expect(await ask({ ...automounted, nodeName: "b" }, {})).toBe(403));

  it.each([
    projected({ serviceAccountToken: { audience: "vault" } }),
    volume({ csi: { driver: "disk.test" } }),
    volume({ ephemeral: {} }),
    volume({ awsElasticBlockStore: {} }),
    claim("web-v"),
    claim("old"),
    { volumes: [...claim("absent").volumes, ...claim("web-v").volumes] },
  ])("%j asks for one audience alone", async (spec) => {
    const answers = [["vault"], ["other"], [], ["vault", "vault"]].map((audiences) => ask(spec, { audiences }));
    expect(await Promise.all(answers)).toEqual(["ok", 403, 403, 403]);
  });

  it("asks the authorizers about any other audience", async () => {
    const authorize = vi.fn(async () => ({ decision: "allow" }));
    expect(await ask({}, { audiences: ["x"], authorize })).toBe("ok");
    const where = { version: "v1", namespace: "shop", name: "account" };
    const action = resourceAttributesFor("request-serviceaccounts-token-audience", "x", where);
    expect(authorize).toHaveBeenCalledWith({ user: NODE_A, action });
  });

  it.each([claim("absent"), claim("unbound"), volume({ csi: { driver: "absent" } })])(
    "refuses despite a grant while %j leads nowhere",
    async (spec) => expect(await ask(spec, { audiences: ["x"], authorize: () => ({ decision: "allow" }) })).toBe(403),
  );
});
