import { expect, test } from "vitest";
import { decodeText, decodeTextStream, InvalidTextError } from "../../src/base/text.ts";

const TEXT = "é: 😀\ufeff\n";
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

async function streamed(bytes, size) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  let text = "";
  for await (const piece of decodeTextStream(chunks())) text += piece;
  return text;
}

test.each([
  ["UTF-8", Buffer.from(TEXT), TEXT],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${TEXT}`), TEXT],
  ["UTF-16LE", utf16(TEXT), TEXT],
  ["UTF-16BE", utf16(TEXT).swap16(), TEXT],
  ["a mark alone", utf16(""), ""],
  ["less than a mark's length", Buffer.from("{}"), "{}"],
  ["nothing", Buffer.alloc(0), ""],
])("%s gives the same text whole and in chunks of any size", async (_, bytes, text) => {
  expect(decodeText(bytes)).toBe(text);
  for (const size of [1, 2, 3, 5, 100]) expect(await streamed(bytes, size)).toBe(text);
});

test.each([
  ["Latin-1", Buffer.from("# café\n", "latin1")],
  ["UTF-8 that ends within a character", Buffer.from("abcé").subarray(0, -1)],
  ["UTF-16 of an odd length", utf16("abc").subarray(0, -1)],
  ["half of a surrogate pair", utf16("a\ud83db")],
])("%s is refused, unless the caller asks for replacement", async (_, bytes) => {
  expect(() => decodeText(bytes)).toThrow(InvalidTextError);
  for (const size of [1, 100]) await expect(streamed(bytes, size)).rejects.toThrow(InvalidTextError);
  expect(decodeText(bytes, { fatal: false })).toContain("\ufffd");
});
