import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { readCluster } from "../../../src/sources/cluster/live-cluster.ts";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { describeWith } from "../../support/programs.ts";

let space: Workspace;

/** Every list is empty, unless `answer` gives a code and a body. */
async function clusterWith(answer) {
  const requests = [];
  const tls = { cert: readFileSync(space.serving.certFile), key: readFileSync(space.serving.keyFile) };
  const server = createServer(tls, (request, response) => {
    requests.push({ method: request.method, url: request.url, accept: request.headers.accept });
    const [code, body] = answer(request.url) ?? [200, { kind: "List", items: [] }];
    response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return { endpoint: { server: `https://127.0.0.1:${server.address().port}`, ca: space.ca }, requests };
}

const failure = (code) => [code, { kind: "Status", status: "Failure", code, message: "no" }];
const nodes = (name, next) => [
  200,
  { apiVersion: "v1", kind: "NodeList", metadata: { continue: next }, items: [{ metadata: { name } }] },
];

describeWith(["openssl"], "reading a cluster", () => {
  beforeAll(() => {
    space = new Workspace();
    return () => space.remove();
  });

  test("only lists, page by page, and asks for no Secret's data", async () => {
    const { endpoint, requests } = await clusterWith((url) => {
      if (url.includes("/nodes")) return url.includes("continue") ? nodes("b") : nodes("a", "next");
    });
    const progress = [];
    const { items } = await readCluster({
      endpoint,
      onProgress: (id, count) => id === "nodes" && progress.push(count),
    });
    expect([items.map(({ object }) => object.metadata.name), progress]).toEqual([
      ["a", "b"],
      [1, 2],
    ]);
    expect(new Set(requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
    const accepted = requests.filter(({ url }) => url.includes("/secrets")).map(({ accept }) => accept);
    expect(new Set(accepted)).toEqual(new Set(["application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"]));
  });

  test("lists a controller's kinds by their CRD, and ConfigMaps by name, and goes on if they are refused", async () => {
    const names = { plural: "appprojects", kind: "AppProject" };
    const spec = { group: "argoproj.io", names, versions: [{ name: "v1alpha1", served: true, storage: true }] };
    const list = (apiVersion, kind, item) => [200, { apiVersion, kind: `${kind}List`, items: [item] }];
    const metadata = { namespace: "kube-system", name: "aws-auth" };
    const read = async (isRefused) => {
      const cluster = await clusterWith((url) => {
        if (url.includes("/customresourcedefinitions"))
          return list("apiextensions.k8s.io/v1", "CustomResourceDefinition", {
            metadata: { name: "appprojects.argoproj.io" },
            spec,
          });
        if (isRefused && /appprojects|configmaps/.test(url)) return failure(403);
        if (url.startsWith("/apis/argoproj.io/v1alpha1/appprojects"))
          return list("argoproj.io/v1alpha1", "AppProject", { metadata });
        if (url.includes("aws-auth")) return list("v1", "ConfigMap", { metadata, data: { mapRoles: "hidden" } });
      });
      const { items, unread } = await readCluster(cluster);
      expect(
        cluster.requests.filter(({ url }) => /fluxcd|configmaps(?!.*fieldSelector=metadata.name)/.test(url)),
      ).toEqual([]);
      return { objects: items.slice(1).map(({ object }) => object), unread };
    };
    expect(await read(false)).toEqual({
      objects: [
        { apiVersion: "argoproj.io/v1alpha1", kind: "AppProject", metadata },
        { apiVersion: "v1", kind: "ConfigMap", metadata },
      ],
      unread: [],
    });
    expect(await read(true)).toEqual({ objects: [], unread: ["appprojects.argoproj.io"] });
  });

  test.each([410, 500])("a list that is cut short by a %i is an error", async (code) => {
    const cluster = await clusterWith((url) => {
      if (url.includes("/nodes")) return url.includes("continue") ? failure(code) : nodes("a", "next");
    });
    await expect(readCluster(cluster)).rejects.toThrow(/cannot list nodes at/);
  });

  test("an older cluster may lack a resource, but not its roles", async () => {
    const lacking = (part) => clusterWith((url) => (url.includes(part) ? failure(404) : undefined));
    expect((await readCluster(await lacking("resourceslices"))).unread).toEqual(["resourceslices.resource.k8s.io"]);
    await expect(readCluster(await lacking("/roles"))).rejects.toThrow(/cannot list roles/);
    await expect(readCluster({ ...(await lacking("/roles")), without: ["roles"] })).rejects.toThrow(
      /does not take "roles"/,
    );
  });

  const answering = (answers) => clusterWith((url) => answers[url] && [200, answers[url]]);

  test.each([
    [{ gitVersion: "v1.32.3" }, "1.32", undefined],
    [{ gitVersion: "v1.30.14-eks-b707fbb" }, "1.30", "EKS"],
    [{ gitVersion: "v1.33.4-gke.1245000" }, "1.33", "GKE"],
    [{ gitVersion: "v1.34.3", emulationMajor: "1", emulationMinor: "32" }, "1.32", undefined],
    [{}, undefined, undefined],
  ])("the version %j", async (version, kubeVersion, distribution) => {
    const state = await readCluster(await answering({ "/version": version }));
    expect([state.kubeVersion, state.distribution]).toEqual([kubeVersion, distribution]);
  });

  test("OpenShift shows in discovery, and AKS on the nodes", async () => {
    const openShift = await answering({ "/apis": { groups: [{ name: "authorization.openshift.io" }] } });
    expect((await readCluster(openShift)).distribution).toBe("OpenShift");
    const items = [{ metadata: { name: "a", labels: { "kubernetes.azure.com/cluster": "c" } } }];
    const aks = await answering({ "/api/v1/nodes?limit=500": { apiVersion: "v1", kind: "NodeList", items } });
    expect((await readCluster(aks)).distribution).toBe("AKS");
  });

  test.each([
    ["v1.33.4", []],
    ["v1.34.3", ["resourceslices.resource.k8s.io"]],
  ])("on %s, absent ResourceSlices leave %j unread", async (gitVersion, unread) => {
    const cluster = await clusterWith((url) => {
      if (url === "/version") return [200, { gitVersion }];
      if (url.includes("resourceslices")) return failure(404);
    });
    expect((await readCluster(cluster)).unread).toEqual(unread);
  });

  test("whoever may read one namespace gets that one, and the rest as blind spots", async () => {
    const items = [{ metadata: { namespace: "shop", name: "web" } }];
    const cluster = await clusterWith((url) => {
      if (url.includes("/namespaces/shop/serviceaccounts"))
        return [200, { apiVersion: "v1", kind: "ServiceAccountList", items }];
      if (!url.includes("/namespaces/shop/")) return failure(403);
    });
    const state = await readCluster({ ...cluster, namespaces: ["shop", "other"] });
    expect(state.items.map(({ object }) => object.metadata.name)).toEqual(["web"]);
    expect(state.unread).toContain("clusterrolebindings.rbac.authorization.k8s.io");
    expect(state.blindSpots).toMatchObject([
      { type: "unread", message: expect.stringMatching(/rolebindings.*only in these namespaces: shop$/) },
    ]);
    await expect(readCluster({ ...cluster, namespaces: ["other"] })).rejects.toThrow(/no answer without all roles/);
  });
});
