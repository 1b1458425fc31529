import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseFieldSelector, parseLabelSelector } from "../../src/model/selector-syntax.ts";
import { validateLabelRequirement, validateLabelSelector } from "../../src/model/selector-validation.ts";

const brief = (requirements) => requirements.map(({ key, operator, values = [] }) => [key, operator, ...values]);
const refusal = (at) => expect.objectContaining({ code: 400, message: expect.stringContaining(`character ${at}:`) });

describe("label selectors", () => {
  it.each([
    [" \t", []],
    ["a == b", [["a", "In", "b"]]],
    ["a=", [["a", "In", ""]]],
    ["x.io/a!=b", [["x.io/a", "NotIn", "b"]]],
    ["a in (c, b,c)", [["a", "In", "b", "c"]]],
    ["a notin()", [["a", "NotIn", ""]]],
    ["a in (b,)", [["a", "In", "", "b"]]],
    ["a in (b,,,)", [["a", "In", "", "b"]]],
    ["in in (notin)", [["in", "In", "notin"]]],
    ["a>1", [["a", "Gt", "1"]]],
    [
      "z,! a",
      [
        ["a", "DoesNotExist"],
        ["z", "Exists"],
      ],
    ],
  ])("reads %j", (text, expected) => expect(brief(parseLabelSelector(text))).toEqual(expected));

  it.each([
    ["a,", 3],
    [",a", 1],
    ["a b", 3],
    ["!a=b", 3],
    ["a===b", 4],
    ["a=b c", 5],
    ["a in b", 6],
    ["a in (b", 8],
    ["a in (b c)", 9],
    ["a in (b,,)", 10],
    ["a>x", 3],
    ["a<-1", 3],
    ["a/b/c=d", 1],
    ["a=-b", 3],
  ])("refuses %j at character %i", (text, at) => expect(() => parseLabelSelector(text)).toThrow(refusal(at)));
});

describe("field selectors", () => {
  it.each([
    [",,=,!=", []],
    ["a==b,", [["a", "In", "b"]]],
    ["a!=", [["a", "NotIn", ""]]],
    [" a = b", [[" a ", "In", " b"]]],
    [
      "b=1,a=2",
      [
        ["a", "In", "2"],
        ["b", "In", "1"],
      ],
    ],
  ])("reads %j", (text, expected) => expect(brief(parseFieldSelector(text))).toEqual(expected));

  it.each([
    ["a=b,c", 5],
    ["a=b=c", 4],
    ["a=\\n", 3],
    ["a=b\\", 4],
  ])("refuses %j at character %i", (text, at) => expect(() => parseFieldSelector(text)).toThrow(refusal(at)));

  it("never lets an escaped value become a second term", () => {
    const values = fc.string({ unit: fc.constantFrom("a", "\\", ",", "=", "!") });
    const roundTrip = fc.property(values, (value) => {
      expect(brief(parseFieldSelector(`k=${value.replace(/[\\,=]/g, "\\$&")}`))).toEqual([["k", "In", value]]);
    });
    fc.assert(roundTrip, { seed: 1 });
  });
});

describe("selectors in objects", () => {
  it("names each bad field", () => {
    const matchExpressions = [
      { key: "a", operator: "In", values: ["b"] },
      { key: "a", operator: "In" },
      { key: "a", operator: "Exists", values: ["-"] },
      { operator: "Gt" },
    ];
    const causes = [...validateLabelSelector({ matchLabels: { a: "b c" }, matchExpressions }, "s")];
    expect(causes.map(({ field, reason }) => `${field} ${reason}`)).toEqual([
      "s.matchLabels FieldValueInvalid",
      "s.matchExpressions[1].values FieldValueRequired",
      "s.matchExpressions[2].values FieldValueForbidden",
      "s.matchExpressions[2].values[0] FieldValueInvalid",
      "s.matchExpressions[3].operator FieldValueInvalid",
      "s.matchExpressions[3].key FieldValueInvalid",
    ]);
  });

  it("lets an unknown operator pass when asked to", () => {
    expect([...validateLabelRequirement({ key: "a", operator: "New" }, "r", { allowUnknownOperator: true })]).toEqual(
      [],
    );
  });
});
