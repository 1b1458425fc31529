import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { parseDocuments } from "../../../src/sources/manifests/manifests.ts";
import { readRoots } from "../../../src/sources/repository/roots.ts";
import { createRenderer } from "../../../src/sources/repository/tool-renderer.ts";
import { describeWith } from "../../support/programs.ts";
import {
  binding,
  grantsByRoot,
  grantsOf,
  mockSite,
  placesOf,
  repositoryWith,
  useTools,
} from "../../support/repository.ts";

vi.setConfig({ testTimeout: 30_000 });

const toRole = (role, target = "kind: ClusterRoleBinding") =>
  `patches:\n- target: {${target}}\n  patch: '[{"op":"replace","path":"/roleRef/name","value":"${role}"}]'\n`;
const base = { "base/kustomization.yaml": "resources: [rbac.yaml]\n", "base/rbac.yaml": binding("a") };
const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r}\nrules:\n- verbs: [get]\n";

describeWith(["kubectl"], "kustomize", ({ kubectl }) => {
  useTools(kubectl);

  it("gives the tool's own objects, each at its source, and writes nothing", async () => {
    const top = repositoryWith({
      ...base,
      "base/rbac.yaml": `${binding("a")}---\n${binding("ab")}---\n${role}`,
      "prod/kustomization.yaml": `Resources: [../base]\nnamePrefix: p-\nnamespace: shop\ncomponents: [../admin]
transformers: [labels.yaml, ../suffix]\nconfigMapGenerator: [{name: c, files: [k=data.txt, data.txt]}]\n`,
      "prod/data.txt": "text",
      "prod/labels.yaml":
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: p.yaml\ntarget: {kind: Role}",
      "prod/p.yaml": "- {op: add, path: /metadata/labels, value: {a: b}}",
      "suffix/kustomization.yaml": "resources: [t.yaml]",
      "suffix/t.yaml":
        "apiVersion: builtin\nkind: SuffixTransformer\nmetadata: {name: s}\nsuffix: -s\nfieldSpecs: [{path: metadata/name}]",
      "admin/kustomization.yaml": `kind: Component\n${toRole("cluster-admin")}`,
    });
    const before = readdirSync(top, { recursive: true });
    const [{ manifests }] = await readRoots([join(top, "prod")], {});
    const env = { KUBECONFIG: join(top, "no-kubeconfig") };
    const output = execFileSync(kubectl, ["kustomize", join(top, "prod")], { encoding: "utf8", env });
    expect(manifests.map(({ object }) => object)).toEqual(parseDocuments(output, "").map(({ value }) => value));
    expect(placesOf(top, manifests)).toEqual([
      "base/rbac.yaml:15",
      "base/rbac.yaml:1",
      "base/rbac.yaml:8",
      "prod/kustomization.yaml:1",
    ]);
    expect(manifests[0].ruleLines).toEqual([19]);
    expect(readdirSync(top, { recursive: true })).toEqual(before);
  });

  it("gives a patch no way to tell that it is being checked", async () => {
    const patch = toRole("none", "annotationSelector: config.kubernetes.io/origin");
    const top = repositoryWith({ ...base, "prod/kustomization.yaml": `resources: [../base]\n${patch}` });
    expect(await grantsByRoot(top)).toEqual({ "": ["a=view"] });
  });

  it("has a root for each overlay, also for one that another is built on", async () => {
    const top = repositoryWith({
      ...base,
      "overlays/eu/kustomization.yaml": `resources: [../../base]\n${toRole("admin")}`,
      "overlays/us/kustomization.yaml": `resources: [../eu]\n${toRole("edit")}`,
    });
    expect(await grantsByRoot(top)).toEqual({ "overlays/eu": ["a=admin"], "overlays/us": ["a=edit"] });
  });

  it("leaves out an unlisted manifest only where the folder is named, and an unused patch always", async () => {
    const patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\nspec: {replicas: 2}";
    const top = repositoryWith({ ...base, "base/extra.yaml": binding("extra"), "base/replicas.yaml": patch });
    expect(await grantsByRoot(join(top, "base"))).toEqual({ "": ["a=view"] });
    expect(await grantsByRoot(join(top, "base/kustomization.yaml"))).toEqual({ "": ["a=view"] });
    expect(placesOf(top, (await readRoots([top], {}))[0].manifests)).toEqual(["base/rbac.yaml:1", "base/extra.yaml:1"]);
  });

  it("fails for what was named, and goes on beside a part that fails", async () => {
    const top = repositoryWith({
      ...base,
      "bad/kustomization.yaml": "resources: [x.yaml, y.yaml]",
      "bad/x.yaml": binding("x"),
      "bad/y.yaml": binding("x"),
      "part/kustomization.yaml": `kind: Component\n${toRole("admin")}`,
    });
    await expect(readRoots([join(top, "bad")], {})).rejects.toThrow(
      /kustomize.* failed: .*bad\/y\.yaml.*already registered/,
    );
    const [root] = await readRoots([top], {});
    expect(grantsOf(root)).toEqual(["a=view"]);
    expect(placesOf(top, root.blindSpots)).toEqual(["bad/kustomization.yaml:1", "part/kustomization.yaml:1"]);
  });

  it("merges an overlay into the folder's kustomization, or applies it to plain files", async () => {
    const top = repositoryWith({
      ...base,
      "base/kustomization.yaml": "resources: [rbac.yaml]\nnamePrefix: own-",
      "plain/x.yaml": `\n${binding("x")}`,
      "plain/deep/y.yaml": binding("z"),
    });
    const render = (folder, recurse) =>
      createRenderer(top).renderFolder(join(top, folder), { overlay: { namePrefix: "p-" }, recurse });
    expect(grantsOf(await render("base"))).toEqual(["p-a=view"]);
    expect(placesOf(top, (await render("plain")).manifests)).toEqual(["plain/x.yaml:2"]);
    expect(grantsOf(await render("plain", true))).toEqual(["p-x=view", "p-z=view"]);
  });

  it("finds a base beside an overlay without git, but only below the working folder", async () => {
    const top = repositoryWith({ ...base, "prod/kustomization.yaml": "resources: [../base]" });
    rmSync(join(top, ".git"), { recursive: true });
    await expect(grantsByRoot(join(top, "prod"))).rejects.toThrow("outside the repository");
    const here = process.cwd();
    process.chdir(top);
    onTestFinished(() => process.chdir(here));
    expect(await grantsByRoot("prod")).toEqual({ "": ["a=view"] });
  });

  it.each([
    ["resources: [../out/rbac.yaml]", "outside the repository"],
    ["resources: [../out]", "outside the repository"],
    ["resources: [link.yaml]", "outside the repository"],
    ["secretGenerator: [{name: s, files: [.git/config]}]", "outside the repository"],
    ["resources: [/rbac.yaml]", "no relative path"],
    ["resources: ['file:///repository']", "no relative path"],
    ["resources: [.]", "includes itself"],
    ["resources: []\nRESOURCES: []", "two spellings"],
    ["generators: [plugin.yaml]", 'plug-in "Mine"'],
    ["transformers: ['{apiVersion: builtin, kind: HelmChartInflationGenerator}']", "plug-in"],
  ])("refuses %s", async (text, cause) => {
    const top = repositoryWith({
      "kustomization.yaml": text,
      "plugin.yaml": "apiVersion: example.com/v1\nkind: Mine\nmetadata: {name: m}",
      ".git/config": "token",
      "../out/kustomization.yaml": "resources: [rbac.yaml]",
      "../out/rbac.yaml": binding("out"),
    });
    symlinkSync("../out/rbac.yaml", join(top, "link.yaml"));
    await expect(readRoots([top], {})).rejects.toThrow(cause);
  });

  const transformer = (fields) => `{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, ${fields}}`;
  it.each([
    ...["resources", "reſources", "bases", "components", "crds", "configurations"].map((key) => `${key}: [URL]`),
    ...["patchesStrategicMerge", "generators", "transformers", "validators"].map((key) => `${key}: [URL]`),
    ...["patches", "patchesJson6902", "replacements"].map((key) => `${key}: [{Path: URL}]`),
    ...["files: [k=URL]", "envs: [URL]", "env: URL"].map((field) => `configMapGenerator: [{name: c, ${field}}]`),
    "openapi: {path: URL}",
    "helmCharts: [{name: c, repo: URL}]",
    `transformers: ['${transformer("path: URL")}']`,
    "transformers: [patched]",
  ])("asks no server for %s", async (text) => {
    const { url, requests } = await mockSite();
    const top = repositoryWith({
      "app/kustomization.yaml": text.replace("URL", `${url}/x`),
      "app/patched/t.yaml": transformer("path: t.yaml"),
      "app/patched/kustomization.yaml": `resources: [t.yaml]\n${toRole(`${url}/x`, "name: t").replace("/roleRef/name", "/path")}`,
    });
    await expect(readRoots([join(top, "app")], {})).rejects.toThrow(/remote/);
    expect(requests).toEqual([]);
  });

  it("fetches a remote resource once that is allowed", async () => {
    const { url } = await mockSite({ "/rbac.yaml": binding("far") });
    const top = repositoryWith({ "kustomization.yaml": `resources: [${url}/rbac.yaml]` });
    expect(await grantsByRoot(top, { allowRemote: true })).toEqual({ "": ["far=view"] });
  });
});
