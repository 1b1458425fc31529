import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeBody } from "../../src/wire/body.ts";
import { parseJson } from "../../src/wire/json.ts";
import { refusal } from "./refusal.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

test.each([undefined, "", "application/json", "Application/JSON; charset=utf-8"])("type %j is JSON", (type) => {
  expect(decodeBody(Buffer.from('{"a":"é"}'), type)).toEqual({ value: { a: "é" }, duplicateFields: [] });
});

test.each(["text/plain", "application/cbor", "application/jsonx"])("type %s is a 415", (type) => {
  expect(() => decodeBody(Buffer.from("{}"), type)).toThrow(expect.objectContaining({ code: 415 }));
});

test.each([
  ['{"a":1,"a":2,"a":3}', ["a"]],
  ['{"r":[{"v":1},[1,2],{"v":1,"x":{},"v":2}]}', ["r[2].v"]],
  ['{"a":1,"\\u0061":2}', ["a"]],
  ['{"__proto__":1,"__proto__":2}', ["__proto__"]],
  ['{"\\ud800":1,"\\udc00":2}', ["\ufffd"]],
  ['{"a":{"a":1},"b":{"a":1},"A":1}', []],
  ['{"a":"\\\\","b":"\\",\\"a\\":["}', []],
])("the duplicates of %s are %j", (text, fields) => expect(parseJson(text).duplicateFields).toEqual(fields));

test("any value is read back, and only a repeated key is reported", () => {
  const holds = (value) => {
    const text = JSON.stringify(value);
    expect(parseJson(`{"k":0,"k":${text}}`)).toEqual({ value: { k: JSON.parse(text) }, duplicateFields: ["k"] });
  };
  fc.assert(fc.property(fc.jsonValue({ stringUnit: "binary" }), holds), { seed: 1, numRuns: 300 });
});

test("only lone surrogates are replaced", () => {
  expect(parseJson('["\\ud83d\\ude00","\\\\ud800","\\ud83dx"]').value).toEqual(["😀", "\\ud800", "\ufffdx"]);
});

test("nesting has a bound", () => {
  expect(JSON.stringify(parseJson(nested(1000)).value)).toBe(nested(1000));
  expect(() => parseJson(nested(1001))).toThrow(refusal("nested more than 1000"));
});

test.each(["", '{"a":', "{} x", '"a', "[1e999]"])("%j is refused", (text) => {
  expect(() => parseJson(text)).toThrow(refusal("JSON"));
});

test("an error does not quote the body", () => {
  expect(() => parseJson('{"token":hunter2}')).toThrow(/^not valid JSON: Unexpected token 'h'$/);
});
