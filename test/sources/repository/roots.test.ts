import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { sortIntoClusters } from "../../../src/sources/repository/clusters.ts";
import { readRoots, refuseIdleOptions } from "../../../src/sources/repository/roots.ts";
import { binding, chartFile, grantsByRoot, grantsOf, placesOf, repositoryWith } from "../../support/repository.ts";

describe("roots", () => {
  it.each([
    ["folders that do not clash", { "a/x.yaml": binding("a"), "b/x.yaml": binding("b") }, { "": ["a=view", "b=view"] }],
    ["copies of one object", { "a/x.yaml": binding("a"), "b/x.yaml": binding("a") }, { "": ["a=view"] }],
    [
      "namesakes",
      { "one/x.yaml": binding("a"), "two/x.yaml": binding("a", "edit"), "x.yaml": binding("all") },
      { one: ["a=view", "all=view"], two: ["a=edit", "all=view"] },
    ],
    [
      "environments whose namesakes are alike",
      { "prod/x.yaml": binding("a"), "staging/x.yaml": binding("a"), "staging/more/y.yaml": binding("b") },
      { prod: ["a=view"], staging: ["a=view", "b=view"] },
    ],
    ...[
      ["prod", "staging"],
      ["eu-dev", "eu-prod"],
      ["clusters/eu", "clusters/us"],
    ].map(([a, b]) => [
      `${a} and ${b} without a namesake`,
      { [`${a}/x.yaml`]: binding("a"), [`${b}/x.yaml`]: binding("b") },
      { [a]: ["a=view"], [b]: ["b=view"] },
    ]),
    [
      "apps with such words in their names",
      { "dev-portal/x.yaml": binding("a"), "test-runner/x.yaml": binding("b") },
      { "": ["a=view", "b=view"] },
    ],
    [
      "folders that are named after their namespaces",
      { "dev/x.yaml": binding("a", "view", "\n  namespace: dev"), "prod/x.yaml": binding("b") },
      { "": ["a=view", "b=view"] },
    ],
    [
      "a file for each environment",
      { "rbac-dev.yaml": binding("a", "edit"), "rbac-prod.yaml": binding("a"), "x.yaml": binding("b") },
      { "rbac-dev.yaml": ["a=edit", "b=view"], "rbac-prod.yaml": ["a=view", "b=view"] },
    ],
    [
      "variants of two apps",
      {
        "a/blue/x.yaml": binding("a", "blue"),
        "a/green/x.yaml": binding("a", "green"),
        "b/blue/x.yaml": binding("b", "blue"),
        "b/green/x.yaml": binding("b", "green"),
      },
      { "a/blue": ["a=blue", "b=blue"], "a/green": ["a=green", "b=green"] },
    ],
    [
      "variants with unrelated names",
      {
        "a/p/x.yaml": binding("a", "p"),
        "a/q/x.yaml": binding("a", "q"),
        "b/r/x.yaml": binding("b", "r"),
        "b/s/x.yaml": binding("b", "s"),
      },
      { "a/p": ["a=p", "b=r"], "a/q": ["a=q", "b=r"], "b/s": ["a=p", "b=s"], "a/q+b/s": ["a=q", "b=s"] },
    ],
  ])("of %s", async (_, files, roots) => expect(await grantsByRoot(repositoryWith(files))).toEqual(roots));

  it("hold every unit, and never two that clash", () => {
    const folder = fc.array(fc.constantFrom("a", "b", "prod", "dev", "clusters"), { minLength: 1, maxLength: 3 });
    const roles = fc.dictionary(fc.constantFrom("x", "y", "z"), fc.constantFrom("view", "edit"));
    const property = fc.property(fc.array(fc.tuple(folder, roles), { maxLength: 9 }), (drawn) => {
      const units = drawn.map(([path, byName]) => ({
        folder: path.join("/"),
        manifests: Object.entries(byName).map(([name, role]) => ({ object: { kind: "K", metadata: { name }, role } })),
      }));
      const clusters = sortIntoClusters(units);
      expect(new Set(clusters.flatMap(({ members }) => members)).size).toBe(units.length);
      expect(new Set(clusters.map(({ name }) => name)).size).toBe(clusters.length);
      for (const { members } of clusters) {
        const objects = members.flatMap(({ manifests }) => manifests.map(({ object }) => object));
        const versions = new Set(objects.map((object) => JSON.stringify(object)));
        expect(versions.size).toBe(new Set(objects.map(({ metadata }) => metadata.name)).size);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("of separate paths lie over each other in order", async () => {
    const top = repositoryWith({
      "all/prod/x.yaml": binding("a"),
      "all/dev/x.yaml": binding("a", "edit"),
      "last.yaml": binding("a", "admin"),
    });
    const roots = await readRoots([join(top, "all"), join(top, "last.yaml")], {});
    expect(roots.map((root) => [root.name, ...grantsOf(root)])).toEqual([
      ["dev", "a=edit", "a=admin"],
      ["prod", "a=view", "a=admin"],
    ]);
  });
});

describe("plain files", () => {
  it("of other tools are no blind spots", async () => {
    const top = repositoryWith({
      "rbac.yaml": binding("a"),
      "tsconfig.json": '// a comment\n{"kind": "x",}\n',
      ".github/workflows/ci.yml": "on: push\njobs: {{ matrix }}: [",
      "mkdocs.yml": "emoji: !!python/name:x.y\n",
      "latin.yaml": Buffer.from("name: é", "latin1"),
    });
    const [root] = await readRoots([top], {});
    expect([grantsOf(root), root.blindSpots]).toEqual([["a=view"], []]);
  });

  it("are a blind spot as a template, and an error when broken", async () => {
    const [root] = await readRoots([repositoryWith({ "t.yaml": `{% if x %}\n${binding("a")}` })], {});
    expect(root.blindSpots).toMatchObject([{ type: "unreadable", file: expect.stringMatching(/t\.yaml$/) }]);
    await expect(readRoots([repositoryWith({ "b.yaml": `${binding("a")}x: [` })], {})).rejects.toThrow(/b\.yaml:\d/);
  });

  it("of a tool that is not run are blind spots where they write RBAC or install charts", async () => {
    const top = repositoryWith({
      "a.jsonnet": "{ kind: 'ClusterRole' }",
      "b.yaml.j2": binding("{{ name }}"),
      "c.tf": 'resource "kubernetes_role_binding" "x" {}',
      "dashboard.jsonnet": "{ kind: 'ConfigMap' }",
      "helmfile.yaml": "releases: []",
      "network.tf": 'resource "aws_iam_role" "x" {}',
    });
    const [root] = await readRoots([top], {});
    expect(placesOf(top, root.blindSpots)).toEqual(["a.jsonnet:1", "b.yaml.j2:1", "c.tf:1", "helmfile.yaml:1"]);
  });

  it("are not read through a link that leaves the repository", async () => {
    const top = repositoryWith({ "../out/x.yaml": binding("out"), "in/x.txt": binding("in") });
    symlinkSync("../out/x.yaml", join(top, "file.yaml"));
    symlinkSync("../out", join(top, "folder"));
    symlinkSync("in/x.txt", join(top, "inside.yaml"));
    symlinkSync(".", join(top, "loop"));
    const [root] = await readRoots([top], {});
    expect([grantsOf(root), placesOf(top, root.blindSpots)]).toEqual([["in=view"], ["file.yaml:1", "folder:1"]]);
  });
});

describe("options", () => {
  const files = { "a/x.yaml": binding("a"), "b/a/x.yaml": binding("ba"), "b/y.yaml": binding("b") };

  it.each([
    ["a", ["b=view"]],
    ["./a/", ["b=view", "ba=view"]],
    ["b/*.yaml", ["a=view", "ba=view"]],
    ["b/**/*.yaml", ["a=view"]],
  ])("exclude %s", async (glob, left) => {
    expect(await grantsByRoot(repositoryWith(files), { exclude: [glob] })).toEqual({ "": left });
  });

  it.each([{ exclude: ["c"] }, { set: ["a=b"] }, { allowRemote: true }])("%j would do nothing", async (options) => {
    const top = repositoryWith(files);
    await expect(readRoots([top], options)).rejects.toThrow("would do nothing");
    const usedOptions = new Set();
    await readRoots([top], { ...options, usedOptions });
    expect(() => refuseIdleOptions(options, usedOptions)).toThrow("would do nothing");
  });

  it("raw reads the files, and what is not rendered is a blind spot that follows its inputs", async () => {
    const read = async (role) => {
      const top = repositoryWith({
        "app/kustomization.yaml": "resources: [rbac.yaml]\npatches: [{path: p.yaml}]\n",
        "app/rbac.yaml": binding("a"),
        "app/p.yaml": `- {op: replace, path: /roleRef/name, value: ${role}}`,
        "chart/Chart.yaml": chartFile("c"),
        "chart/templates/b.yaml": binding("{{ .Release.Name }}"),
      });
      const [root] = await readRoots([top], { raw: true });
      expect(grantsOf(root)).toEqual(["a=view"]);
      expect(placesOf(top, root.blindSpots)).toEqual(["app/kustomization.yaml:1", "chart/Chart.yaml:1"]);
      return root.blindSpots[0].digest;
    };
    expect(await read("edit")).toBe(await read("edit"));
    expect(await read("edit")).not.toBe(await read("admin"));
  });
});
