import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { readManifests } from "../../../src/sources/manifests/manifests.ts";
import { hasSamples, SAMPLES } from "../../support/samples.ts";

function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const read = (content) => readManifests([join(folderOf({ "m.yaml": content }), "m.yaml")]);
const yaml = (name) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n`;
const object = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });
const json = (name) => JSON.stringify(object(name));
const both = `${yaml("a")}---\n${yaml("b")}`;
const utf16 = () => Buffer.from(`\ufeff${both}`, "utf16le");

describe("the same two objects", () => {
  it.each([
    ["documents", both, [1, 6]],
    ["empty documents", `%YAML 1.1\n---\n# none\n--- # a\n${yaml("a")}...\n---\n${yaml("b")}---\nnull\n---`, [5, 11]],
    ["CRLF and marks", `\ufeff${yaml("a")}---\n\ufeff${yaml("b")}`.replaceAll("\n", "\r\n"), [1, 6]],
    ["UTF-16LE", utf16(), [1, 6]],
    ["UTF-16BE", utf16().swap16(), [1, 6]],
    ["a List", `kind: List\nitems:\n  - ${json("a")}\n# next\n  - ${json("b")}\n`, [3, 5]],
    [
      "a typed list",
      "apiVersion: v1\nitems:\n- metadata:\n    name: a\n- metadata: {name: b}\nkind: SecretList",
      [3, 5],
    ],
    ["merge keys", `kind: List\nitems:\n- &a ${json("a")}\n- <<: *a\n  metadata: {name: b}`, [3, 4]],
    ["a JSON List", `{"x":[{"y":"\\"["}],"kind":"List","items":[\n${json("a")},\n\n${json("b")}]}`, [2, 4]],
    ["a JSON array", `[\n${json("a")},\n${json("b")}]`, [2, 3]],
    ["JSON in a row", `\n${json("a")}\n${json("b")}\n`, [2, 3]],
    ["JSON documents", `${json("a")}\n--- ${json("b")}`, [1, 2]],
  ])("as %s", async (_, content, lines) => {
    expect((await read(content)).map((found) => [found.object, found.line])).toEqual([
      [object("a"), lines[0]],
      [object("b"), lines[1]],
    ]);
  });
});

it("reads scalars as Kubernetes does, and leaves templates in text alone", async () => {
  const [{ object }] = await read(`${yaml("a")}x: [yes, 0644, 2024-01-01]\nt: |\n  ---\n  {{ .Values.x }}\n`);
  expect(object).toMatchObject({ x: [true, 420, "2024-01-01"], t: "---\n{{ .Values.x }}\n" });
});

it("takes an empty List as an answer", async () => expect(await read("kind: List\nitems: []")).toEqual([]));

it("reads standard input, once", async () => {
  const stdin = vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(yaml("a"))]));
  onTestFinished(() => stdin.mockRestore());
  expect(await readManifests(["-"])).toEqual([{ object: object("a"), file: "(standard input)", line: 1 }]);
  await expect(readManifests(["-", "-"])).rejects.toThrow("only once");
});

describe("refusals", () => {
  const tower = (levels) =>
    Array.from({ length: levels }, (_, i) => `k${i + 1}: &k${i + 1} [${`*k${i},`.repeat(10)}]\n`).join("");
  const aliased = (levels) => `${yaml("a")}k0: &k0 ${"x".repeat(200)}\n${tower(levels)}`;
  it.each([
    ["nothing", "# empty\n", /m\.yaml:1: there is no Kubernetes object/],
    ["a stray document", `${yaml("a")}---\nrules: []`, /:6: .*apiVersion and kind/],
    ["a bad item", `kind: List\nitems:\n- ${json("a")}\n- metadata: {}`, /:4: .*not a Kubernetes object/],
    ["bad syntax", `${both}\tdata: hunter2`, /:10: not valid YAML/],
    ["cut-off JSON", '{\n"kind": "hunter2",\n"data": {', /:3: not valid YAML/],
    ["a fence", `\`\`\`yaml\n${yaml("a")}`, /line 1 is a Markdown fence/],
    ["commented JSON", `// mine\n${JSON.stringify(object("a"), null, 2)}`, /line 1 is a \/\/ comment/],
    ["a no-break space", yaml("a").replace("kind: ", "kind:\u00a0"), /line 2 has a no-break space/],
    ["a lost separator", yaml("a") + yaml("b"), /:1: .*`---`/],
    ["a template block", `{{- if .Values.on }}\n${yaml("a")}{{- end }}`, /line 1 .*helm template/],
    ["a template value", `${both}type: {{ .Values.type }}`, /line 10 .*helm template/],
    ["a quoted template", yaml('"{{ .Release.Name }}"'), /:1: .*helm template/],
    ["a kustomization", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", /kubectl kustomize/],
    ["Latin-1", Buffer.from(yaml("é"), "latin1"), /save it as UTF-8/],
    ["depth", "[".repeat(100_000), /nested more than/],
    ["aliases in a document", aliased(9), /aliases expand/],
    ["aliases in a file", `${aliased(4)}---\n`.repeat(5), /aliases add more than 8 MiB/],
    ["a huge document", `a: ${"x".repeat(2 ** 23)}`, /at most 8 MiB/],
  ])("%s", async (_, content, message) => {
    const thrown = await read(content).catch((error) => error);
    expect(thrown).toMatchObject({ name: "UsageError", message: expect.stringMatching(message) });
    expect(thrown.message).not.toContain("hunter2");
  });

  it("a missing path", () => expect(readManifests([join(folderOf({}), "x")])).rejects.toThrow(/no such file/));
});

describe("a folder", () => {
  const others = {
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
    "Chart.yaml": "apiVersion: v2\nname: shop",
    "values.yaml": "image: {{ .image }}",
    "package.json": '{"name": "shop"}',
    ".git/x.yaml": yaml("x"),
    "notes.txt": yaml("x"),
  };

  it("is read in sorted order, each file once, without other tools' files", async () => {
    const folder = folderOf({ ...others, "z.json": json("z"), "b/values.yaml": yaml("b"), "a.yml": yaml("a") });
    symlinkSync(folder, join(folder, "loop"));
    symlinkSync(join(folder, "gone"), join(folder, "dead"));
    const files = (await readManifests([folder])).map(({ file }) => relative(folder, file));
    expect(files).toEqual(["a.yml", "b/values.yaml", "z.json"]);
  });

  it.each([
    [others, /holds a Kubernetes object/],
    [{ "a.yaml": yaml("a"), "b.yaml": "kind: Secret\nmetadata: {}" }, /b\.yaml:1: .*apiVersion/],
    [{ "a.yaml": yaml("a"), "b.yaml": "a: [" }, /b\.yaml:1: not valid YAML/],
  ])("is never read in part, case %#", (files, message) =>
    expect(readManifests([folderOf(files)])).rejects.toThrow(message),
  );
});

it.runIf(hasSamples)("reads real manifests", { timeout: 60_000 }, async () => {
  const sets = readdirSync(join(SAMPLES, "answers")).map((name) => join(SAMPLES, name.replace(".jsonl", "")));
  const manifests = await readManifests(sets);
  expect(manifests.length).toBeGreaterThan(sets.length);
  expect(manifests.filter(({ object }) => !object.metadata.name)).toEqual([]);
});
