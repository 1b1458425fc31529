import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { readRoots } from "../../../src/sources/repository/roots.ts";
import { createRenderer } from "../../../src/sources/repository/tool-renderer.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import {
  binding,
  chartFile,
  grantsByRoot,
  grantsOf,
  mockSite,
  placesOf,
  repositoryWith,
  useTools,
} from "../../support/repository.ts";

vi.setConfig({ testTimeout: 30_000 });

const chart = (folder, name = folder, extra = "") => ({
  [`${folder}/Chart.yaml`]: chartFile(name, extra),
  [`${folder}/values.yaml`]: "role: view\n",
  [`${folder}/templates/rbac.yaml`]: `{{- if true }}\n${binding("{{ .Release.Name }}-{{ .Chart.Name }}", "{{ .Values.role }}")}{{- end }}`,
});
const needs = (repository, more = "") =>
  `dependencies: [{name: sub, version: 1.0.0, repository: "${repository}"${more}}]`;

describeWith(["helm", "kubectl"], "Helm", ({ helm, kubectl }) => {
  useTools(helm, kubectl);

  it("lays values and assignments over the chart's own", async () => {
    const top = repositoryWith({ ...chart("c"), "../a,b.yaml": "role: edit" });
    const [path, values] = [join(top, "c"), [join(top, "../a,b.yaml")]];
    expect(await grantsByRoot(path)).toEqual({ "": ["release-name-c=view"] });
    expect(await grantsByRoot(path, { values })).toEqual({ "": ["release-name-c=edit"] });
    expect(await grantsByRoot(path, { values, set: ["role=admin"] })).toEqual({ "": ["release-name-c=admin"] });
  });

  it("takes a local dependency, which is then no unit, and places each object in its template", async () => {
    const top = repositoryWith({
      ...chart("c", "c", needs("file://../sub", ", alias: other")),
      ...chart("sub"),
      "c/by-hand.yaml": binding("hand"),
    });
    const [root] = await readRoots([top], {});
    expect(grantsOf(root)).toEqual(["c-other=view", "c-c=view", "hand=view"]);
    expect(placesOf(top, root.manifests)).toEqual([
      "sub/templates/rbac.yaml:2",
      "c/templates/rbac.yaml:2",
      "c/by-hand.yaml:1",
    ]);
  });

  it("drops test hooks, and keeps every other", async () => {
    const hooks = ["test", "test-success", "pre-install", "test,post-install"];
    const text = hooks
      .map((hook, at) => binding(`h${at}`, "view", `\n  annotations: {helm.sh/hook: "${hook}"}`))
      .join("---\n");
    const top = repositoryWith({ "Chart.yaml": chartFile("c"), "templates/hooks.yaml": text });
    expect(await grantsByRoot(top)).toEqual({ "": ["h2=view", "h3=view"] });
  });

  it("gives a release's objects its namespace, and never takes its name for a flag", async () => {
    const account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}";
    const top = repositoryWith({ ...chart("c"), "c/templates/account.yaml": account });
    const render = (name) => createRenderer(top).renderChart(join(top, "c"), { name, namespace: "shop" });
    expect((await render("r")).manifests.map(({ object }) => object.metadata.namespace)).toEqual(["shop", undefined]);
    await expect(render("--post-renderer=x")).rejects.toThrow(/release name/);
  });

  const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
  it.each([
    ['.Capabilities.APIVersions.Has "example.com/v1"', binding("x"), /serves an API/],
    [".Release.IsUpgrade", binding("x"), /on an upgrade/],
    ['lookup "v1" "Secret" "a" "b"', binding("x"), /lookup/],
    ['include "found" .', binding("x"), /lookup/],
    ['.Capabilities.APIVersions.Has "example.com/v1"', secret, undefined],
    ['include "found" .', secret, undefined],
  ])("says whether `if %s` could grant more in a cluster, case %#", async (condition, body, message) => {
    const top = repositoryWith({
      ...chart(".", "c"),
      "templates/_helpers.tpl": '{{ define "found" }}{{ if lookup "v1" "Secret" "a" "b" }}yes{{ end }}{{ end }}',
      "templates/maybe.yaml": `{{ if ${condition} }}\n${body}{{ end }}`,
    });
    const [{ blindSpots }] = await readRoots([top], {});
    expect(blindSpots.map((spot) => spot.message)).toEqual(message ? [expect.stringMatching(message)] : []);
  });

  it("reads nothing outside the repository", async () => {
    const top = repositoryWith({
      ...chart("a", "a", needs("file://../../sub")),
      ...chart("b"),
      ...chart("../sub", "sub"),
    });
    symlinkSync("../../sub/values.yaml", join(top, "b/linked.txt"));
    for (const name of ["a", "b"])
      await expect(readRoots([join(top, name)], {})).rejects.toThrow("outside the repository");
  });

  it("loads no schema's reference", async () => {
    const { url, requests } = await mockSite();
    const top = repositoryWith({
      ...chart(".", "c"),
      "values.schema.json": JSON.stringify({ $ref: `${url}/schema.json` }),
    });
    expect([await grantsByRoot(top), requests]).toEqual([{ "": ["release-name-c=view"] }, []]);
  });

  it("has a blind spot for a library chart and for a failed one, with Helm's cause", async () => {
    const top = repositoryWith({
      ...chart("good"),
      ...chart("bad"),
      "bad/templates/x.yaml": '{{ required "set a host" .Values.host }}',
      "library/Chart.yaml": chartFile("library", "type: library"),
    });
    const [root] = await readRoots([top], {});
    expect(grantsOf(root)).toEqual(["good-good=view"]);
    expect(root.blindSpots.map(({ message }) => message)).toEqual([
      expect.stringMatching("set a host"),
      expect.stringMatching("library charts"),
    ]);
  });

  it("renders a kustomization's local chart", async () => {
    const charts = "helmCharts: [{name: c, releaseName: r, valuesInline: {role: edit}}]\nnamePrefix: p-";
    const top = repositoryWith({ ...chart("app/charts/c", "c"), "app/kustomization.yaml": charts });
    const [root] = await readRoots([top], {});
    expect([grantsOf(root), placesOf(top, root.manifests)]).toEqual([
      ["p-r-c=edit"],
      ["app/charts/c/templates/rbac.yaml:2"],
    ]);
  });

  it("fetches a remote chart only where that is allowed", async () => {
    const { url, requests, bodies } = await mockSite();
    const cwd = folderWith(chart("sub"));
    const env = { HOME: cwd, KUBECONFIG: join(cwd, "no-kubeconfig") };
    for (const args of [
      ["package", "sub"],
      ["repo", "index", "."],
    ])
      execFileSync(helm, args, { cwd, env });
    for (const name of ["index.yaml", "sub-1.0.0.tgz"]) bodies[`/${name}`] = readFileSync(join(cwd, name));
    const top = repositoryWith({
      ...chart("c", "c", needs(url)),
      "k/kustomization.yaml": `helmCharts: [{name: sub, repo: "${url}", releaseName: k}]`,
    });
    const [root] = await readRoots([top], {});
    expect([placesOf(top, root.blindSpots), requests]).toEqual([["c/Chart.yaml:1", "k/kustomization.yaml:1"], []]);
    expect(await grantsByRoot(top, { allowRemote: true })).toEqual({ "": ["c-c=view", "c-sub=view", "k-sub=view"] });
  });

  it("a chart's other values file is a blind spot if it changes RBAC, unless values are given", async () => {
    const top = repositoryWith({ ...chart("c"), "c/values-prod.yaml": "role: admin", "c/values-dev.yaml": "size: 1" });
    const spots = async (options) => placesOf(top, (await readRoots([top], options))[0].blindSpots);
    expect(await spots({})).toEqual(["c/values-prod.yaml:1"]);
    expect(await spots({ values: [join(top, "c/values-dev.yaml")] })).toEqual([]);
    expect(await spots({ exclude: ["values-prod.yaml"] })).toEqual([]);
  });
});
