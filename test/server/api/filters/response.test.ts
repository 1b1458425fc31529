import { expect, test } from "vitest";
import { warningHeaders } from "../../../../src/server/api/filters/response.ts";

test("a user's text stays inside its header", () => {
  expect(warningHeaders(new Set(['a"\\\r\nset-cookie: \u001b[2J']))).toEqual(['299 - "a\\"\\\\  set-cookie:  [2J"']);
});

test("a long warning is cut only when all of them together are too long", () => {
  const lengths = (count) =>
    warningHeaders(new Set(Array.from({ length: count }, (_, i) => String(i).padEnd(1000)))).map(
      ({ length }) => length - 8,
    );
  expect(lengths(4)).toEqual(Array(4).fill(1000));
  expect(lengths(50)).toEqual(Array(16).fill(256));
});
