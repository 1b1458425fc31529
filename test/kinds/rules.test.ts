import { expect, test } from "vitest";
import { atLeast, each, needed, optional, struct, unchecked, uniqueBy } from "../../src/kinds/rules.ts";

const faults = (rule, value) => [...rule(value, "x")].map(({ field, reason }) => `${field} ${reason.slice(10)}`);

test("enums and required fields are checked at any depth without a table", () => {
  const container = struct("core/v1.Container");
  const mount = { name: "v", mountPath: "/v", mountPropagation: "None" };
  expect(faults(container, { name: "c", volumeMounts: [mount] })).toEqual([]);
  expect(
    faults(container, { name: "", volumeMounts: [mount, { ...mount, mountPath: "", mountPropagation: "none" }] }),
  ).toEqual([
    "x.name Required",
    "x.volumeMounts[1].mountPath Required",
    "x.volumeMounts[1].mountPropagation NotSupported",
  ]);
});

test("an enum of a list applies to each item", () => {
  const spec = { accessModes: ["ReadWriteOnce", "ReadWrite"] };
  expect(faults(struct("core/v1.PersistentVolumeClaimSpec"), spec)).toEqual(["x.accessModes[1] NotSupported"]);
});

test("a table overrides what is declared", () => {
  expect(faults(struct("core/v1.Sysctl"), { name: "a", value: "" })).toEqual(["x.value Required"]);
  expect(faults(struct("core/v1.Sysctl", { value: optional() }), { name: "a", value: "" })).toEqual([]);
  expect(faults(struct("core/v1.ExecAction", { command: needed() }), {})).toEqual(["x.command Required"]);
  expect(faults(struct("core/v1.Toleration", { effect: unchecked }), { effect: "a" })).toEqual([]);
});

test("a table that names no field of its struct is an error, and not a check that never runs", () => {
  expect(() => faults(struct("core/v1.Probe", { period: atLeast(1) }), {})).toThrow("has no field period");
});

test("only repeats of a value that is given are duplicates", () => {
  expect(faults(uniqueBy("name"), [{ name: "a" }, {}, { name: "b" }, {}, { name: "a" }])).toEqual([
    "x[4].name Duplicate",
  ]);
});

test("a list is checked only as far as its causes are read", () => {
  const seen = [];
  const positive = (value, field) => seen.push(value) && atLeast(1)(value, field);
  const [first, second] = each(positive)([1, 0, 2, -1, -2], "x");
  expect([first.field, second.field, seen]).toEqual(["x[1]", "x[3]", [1, 0, 2, -1]]);
});
