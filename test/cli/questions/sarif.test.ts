import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { sarifLog } from "../../../src/cli/questions/sarif.ts";
import { STANDARD_INPUT } from "../../../src/sources/manifests/files.ts";
import { folderWith } from "../../support/folder.ts";

const result = (more) => ({ ruleId: "r", level: "warning", message: "m", ...more });
const inFile = (file, line = 3) => ({ from: "file", file, line });
const runOf = (results, more) =>
  sarifLog({ toolVersion: "1", rules: [{ id: "r", summary: "s" }], results, ...more }).runs[0];
const uriOf = (origin) => runOf([result({ origin })]).results[0].locations[0].physicalLocation.artifactLocation.uri;

afterEach(() => vi.restoreAllMocks());

test("paths are relative to the repository, from wherever the command runs", () => {
  const top = folderWith({ ".git/HEAD": "", "deploy/a:b #1.yaml": "", "deploy/vendor/.git": "" });
  vi.spyOn(process, "cwd").mockReturnValue(join(top, "deploy"));
  expect(uriOf(inFile("a:b #1.yaml"))).toBe("deploy/a%3Ab%20%231.yaml");
  expect(uriOf(inFile("../b.yaml"))).toBe("b.yaml");
  expect(uriOf(inFile(join(top, "deploy/vendor/c.yaml")))).toBe("deploy/vendor/c.yaml");
  expect(uriOf(inFile(join(folderWith({ ".git/HEAD": "" }), "d/e.yaml")))).toBe("d/e.yaml");
  expect(uriOf(inFile(join(folderWith(), "f.yaml")))).toBe("(outside-the-repository)/f.yaml");
});

test("what is in no file has a physical location too", () => {
  expect([inFile(STANDARD_INPUT), { from: "cluster" }, undefined, { from: "defaults" }].map(uriOf)).toEqual([
    "(standard-input)",
    "(cluster)",
    "(cluster)",
    "(kubernetes-defaults)",
  ]);
});

test("a blind spot is a result of a rule that has all that GitHub requires", () => {
  const spot = { type: "unread", message: "pods were not read", fix: "allow it", digest: "1" };
  const { results, tool, properties } = runOf([], { blindSpots: [spot], kubeVersion: "1.32" });
  expect(results).toMatchObject([
    { ruleId: "blind-spot", locations: [{ physicalLocation: { region: { startLine: 1 } } }] },
  ]);
  const text = { text: expect.stringMatching(/\w/) };
  expect(tool.driver.rules).toContainEqual({
    id: "blind-spot",
    shortDescription: text,
    fullDescription: text,
    help: text,
  });
  expect(properties.kubeVersion).toBe("1.32");
});

test("a message makes no link, no placeholder and no new line", () => {
  const [{ message }] = runOf([result({ message: "[a](1) \\[ {0}\n", roots: ["[b](2)"] })]).results;
  expect(message).toEqual({ text: String.raw`\[a\](1) \\\[ {{0}}\\u000a In root \[b\](2).` });
});

test("a fingerprint follows the result and not its line", () => {
  const results = [
    [3, "a"],
    [9, "a"],
    [3, "b"],
  ].map(([line, message]) => result({ origin: inFile("a", line), message }));
  const [first, moved, other] = runOf(results).results.map((each) => each.partialFingerprints.primaryLocationLineHash);
  expect([first === moved, first === other]).toEqual([true, false]);
});

test("beyond GitHub's limit, the gravest results are kept and the rest counted", { timeout: 30_000 }, () => {
  const { results } = runOf([...Array(25_001).fill(result({ level: "note" })), result({ level: "error" })]);
  expect(results).toHaveLength(25_000);
  expect(results.slice(0, 2)).toMatchObject([
    { message: { text: expect.stringMatching(/^3 more/) } },
    { level: "error" },
  ]);
});
