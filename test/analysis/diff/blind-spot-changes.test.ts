import { expect, test } from "vitest";
import { compareBlindSpots, mayHideGain } from "../../../src/analysis/diff/blind-spot-changes.ts";

const release = (name, digest, more = {}) => {
  return { type: "unrendered", object: { kind: "HelmRelease", name }, message: "", fix: "", digest, ...more };
};
const binding = (name, digest) => release(name, digest, { type: "missing-role" });
const file = (path, digest) => release("", digest, { type: "unreadable", object: undefined, file: path });

test.each([
  ["moved", [release("a", "1", { line: 1 })], [release("a", "1", { line: 9 })], ["unchanged"], false],
  ["edited", [release("a", "1")], [release("a", "2")], ["changed"], true],
  ["added", [release("a", "1")], [release("a", "1"), release("b", "2")], ["new", "unchanged"], true],
  ["copied", [release("a", "1")], [release("a", "1"), release("a", "1")], ["new", "unchanged"], true],
  ["removed", [release("a", "1")], [], ["removed"], false],
  ["renamed", [release("a", "1")], [release("b", "1")], ["new", "removed"], true],
  [
    "swapped",
    [release("a", "1"), release("b", "2")],
    [release("a", "2"), release("b", "1")],
    ["changed", "changed"],
    true,
  ],
  ["a renamed binding", [binding("a", "1")], [binding("b", "1")], ["unchanged"], false],
  ["an edited file", [file("main:a.yaml", "1")], [file("new/a.yaml", "2")], ["changed"], true],
])("a blind spot that is %s", (_, before, after, changes, hidesGain) => {
  const compared = compareBlindSpots(before, after);
  expect([compared.map(({ change }) => change), compared.some(mayHideGain)]).toEqual([changes, hidesGain]);
});
