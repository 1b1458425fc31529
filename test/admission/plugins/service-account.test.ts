import { describe, expect, it } from "vitest";
import { serviceAccountAdmission } from "../../../src/admission/plugins/service-account/index.ts";
import { MemoryCluster } from "../../../src/store/memory-cluster.ts";
import { MIRROR, outcome, pod, projected, volume, write } from "../support.ts";

const mountPath = "/var/run/secrets/kubernetes.io/serviceaccount";
const enforcing = (value) => ({ annotations: { "kubernetes.io/enforce-mountable-secrets": value } });
const lists = { secrets: [{ name: "ok" }], imagePullSecrets: [{ name: "registry" }] };
const objects = new MemoryCluster();
for (const [name, { metadata, ...rest }] of Object.entries({
  default: {},
  off: { automountServiceAccountToken: false },
  strict: { metadata: enforcing("T"), ...lists },
  lax: { metadata: enforcing("yes"), ...lists },
}))
  objects.put("serviceaccounts", { metadata: { namespace: "shop", name, ...metadata }, ...rest });

const plugin = serviceAccountAdmission({ objects });
const create = (object, phases) => outcome(plugin, write("CREATE", "pods", { object }), phases);
async function admitted(spec, metadata) {
  const object = pod(structuredClone(spec), metadata);
  expect(await create(object)).toBe("ok");
  return object.spec;
}

describe("a new pod", () => {
  it("gets the default account and its token, once", async () => {
    const spec = await admitted({ initContainers: [{ name: "init" }] });
    const [{ name, projected }] = spec.volumes;
    expect(name).toMatch(/^kube-api-access-[a-z0-9]{5}$/);
    expect(projected.sources[0]).toEqual({ serviceAccountToken: { expirationSeconds: 3607, path: "token" } });
    const mounted = [{ volumeMounts: [{ name, mountPath, readOnly: true }] }];
    expect(spec).toMatchObject({ serviceAccountName: "default", initContainers: mounted, containers: mounted });
    expect(await admitted(spec)).toEqual(spec);
  });

  it.each([
    [{ serviceAccountName: "off" }, undefined],
    [{ serviceAccount: "off" }, undefined],
    [{ serviceAccountName: "off", automountServiceAccountToken: true }, 1],
    [{ automountServiceAccountToken: false }, undefined],
    [{ containers: [{ volumeMounts: [{ mountPath }] }] }, undefined],
    [{ containers: [{ volumeMounts: [{ mountPath: `${mountPath}/` }] }] }, 1],
    [{ volumes: [{ name: "kube-api-access-mine" }] }, 1],
  ])("with %j has %s volumes", async (spec, count) => expect((await admitted(spec)).volumes?.length).toBe(count));

  it("gets the account's pull secrets only if it has none", async () => {
    const imagePullSecrets = [{ name: "mine" }];
    expect((await admitted({ serviceAccountName: "lax" })).imagePullSecrets).toEqual(lists.imagePullSecrets);
    expect(await admitted({ serviceAccountName: "lax", imagePullSecrets })).toMatchObject({ imagePullSecrets });
  });

  it.each(["mutate", "validate"])("needs its account in %s, which an update does not", async (phase) => {
    const object = pod({ serviceAccountName: "absent" });
    expect(await create(object, [phase])).toBe(403);
    expect(await create(pod({}, { namespace: "other" }), [phase])).toBe(403);
    expect(await outcome(plugin, write("UPDATE", "pods", { object, oldObject: object }), [phase])).toBe("ok");
  });
});

describe("an account that enforces mountable secrets", () => {
  it.each([
    ["a volume", (secretName) => volume({ secret: { secretName } }), ["ok", 403]],
    ["env", (name) => ({ containers: [{ env: [{ valueFrom: { secretKeyRef: { name } } }] }] }), ["ok", 403]],
    ["envFrom", (name) => ({ initContainers: [{ envFrom: [{ secretRef: { name } }] }] }), ["ok", 403]],
    ["a pull secret", (name) => ({ imagePullSecrets: [{ name }] }), [403, "ok"]],
    ["a projection", (name) => projected({ secret: { name } }), ["ok", "ok"]],
  ])("judges %s", async (_, use, expected) => {
    const answers = (serviceAccountName) =>
      Promise.all(["ok", "registry"].map((name) => create(pod({ serviceAccountName, ...use(name) }), ["validate"])));
    expect(await answers("strict")).toEqual(expected);
    expect(await answers("lax")).toEqual(["ok", "ok"]);
  });

  it.each([
    ["ok", "ok"],
    ["other", 403],
  ])("judges an ephemeral container that reads %s", async (name, expected) => {
    const object = pod({ serviceAccountName: "strict", ephemeralContainers: [{ envFrom: [{ secretRef: { name } }] }] });
    expect(await outcome(plugin, write("UPDATE", "pods/ephemeralcontainers", { object }))).toBe(expected);
  });
});

describe("a mirror pod", () => {
  it("is left alone", async () => {
    const spec = volume({ configMap: { name: "x" } });
    expect(await admitted(spec, MIRROR)).toEqual(pod(spec).spec);
  });

  it.each([
    { serviceAccount: "default" },
    { imagePullSecrets: [{ name: "x" }] },
    projected({ serviceAccountToken: {} }),
  ])("may not have %j", async (spec) => expect(await create(pod(spec, MIRROR), ["validate"])).toBe(403));
});
