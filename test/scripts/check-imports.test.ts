import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";

function problems(files) {
  const args = ["scripts/check-imports.mjs", folderWith(files)];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(status).toBe(stderr ? 1 : 0);
  return stderr.split("\n").filter(Boolean);
}
const places = (files) => problems(files).map((line) => line.split(": ")[0]);

describe("direction", () => {
  test("a folder imports itself, packages and the rows above it", () => {
    const files = {
      "src/authn/deep/a.ts": 'import "../b.ts"; import "../../authz/a.ts"; import "../../model/a.ts"; import "pino";',
      "src/client/a.ts": 'import "../model/a.ts"; import "../outbound/a.ts"; import "node:fs";',
      "web/page.tsx": 'import "../src/analysis/a.ts"; export const page = <p />;',
    };
    expect(problems(files)).toEqual([]);
  });

  test.each([
    ["a row below", "src/authz/a.ts", "../server/a.ts", "src/authz may not import src/server"],
    ["its own row", "src/authz/a.ts", "../tokens/a.ts", "src/authz may not import src/tokens"],
    ["a row above, for the client", "src/client/a.ts", "../store/a.ts", "src/client imports only"],
    ["a folder with a similar name", "src/server/a.ts", "../models/a.ts", "none of the known folders"],
    ["a test", "src/cli/a.ts", "../../test/a.ts", "none of the known folders"],
    ["the package by its name", "src/store/a.ts", "kubevouch/testing", "by a relative path"],
    ["anything from a folder with no row", "src/util/a.ts", "../model/a.ts", "has no row"],
  ])("it may not import %s", (_what, file, specifier, message) => {
    expect(problems({ [file]: `import "${specifier}";` })).toEqual([expect.stringContaining(message)]);
  });

  test("every form of import counts", () => {
    const lines = [
      'import type { A } from "../server/a.ts";',
      'export type { B } from "../server/a.ts";',
      'export * as c from "../server/a.ts";',
      'export const d = () => import("../server/a.ts");',
      'export type E = import("../server/a.ts").E;',
      'createRequire(import.meta.url)("../server/a.ts");',
      "export const f = (name: string) => import(name);",
    ];
    expect(places({ "src/store/a.ts": lines.join("\n") })).toEqual(lines.map((_, i) => `src/store/a.ts:${i + 1}`));
  });

  test("comments and strings do not count", () => {
    const text = '// import "../server/a.ts";\nexport const a = `import "../server/a.ts"`;';
    expect(problems({ "src/store/a.ts": text })).toEqual([]);
  });

  test("a project with no sources does not pass", () => {
    expect(problems({})).toEqual([expect.stringContaining("has no source files")]);
  });
});

test("a cycle of imports is refused, and two ways to one file are not", () => {
  const diamond = { "src/store/a.ts": 'import "./b.ts"; import "./c.ts";', "src/store/b.ts": 'import "./c.ts";' };
  expect(problems({ ...diamond, "src/store/c.ts": "" })).toEqual([]);
  expect(problems({ ...diamond, "src/store/c.ts": 'import type { B } from "./b.ts";' })).toEqual([
    "src/store/b.ts: import cycle: src/store/b.ts → src/store/c.ts → src/store/b.ts",
  ]);
});

describe("code that runs in a browser", () => {
  test("reaches no module of Node.js, while its neighbours may", () => {
    const folders = ["analysis", "authz/node", "authz/rbac/deep", "model", "authz", "authz/node-webhook", "store"];
    const files = Object.fromEntries(folders.map((folder) => [`src/${folder}/a.ts`, 'import "node:fs";']));
    expect(places(files)).toEqual(folders.slice(0, 4).map((folder) => `src/${folder}/a.ts:1`));
  });

  test("is followed through other files, cycles included", () => {
    const files = {
      "src/authz/rbac/a.ts": 'import type { B } from "../b.ts";',
      "src/authz/b.ts": 'import "./rbac/a.ts"; await import("../wire/c.ts");',
      "src/wire/c.ts": 'import "crypto";',
    };
    expect(problems(files)).toEqual([
      expect.stringContaining("import cycle"),
      expect.stringContaining("src/authz/rbac/a.ts → src/authz/b.ts → src/wire/c.ts"),
    ]);
  });

  test("uses only packages that are known to run there", () => {
    expect(places({ "src/model/a.ts": 'import "preact/hooks";\nimport "lmdb";' })).toEqual(["src/model/a.ts:2"]);
  });
});
