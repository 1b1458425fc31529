import { isIP } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cidrContains, formatIp, parseCidr, parseIp } from "../../src/model/addresses.ts";

test.each([
  ["10.0.0.1", "10.0.0.1"],
  ["010.000.0.09", "10.0.0.9"],
  ["::ffff:1.2.3.4", "1.2.3.4"],
  ["::ffff:102:304", "1.2.3.4"],
  ["::1.2.3.4", "::102:304"],
  ["2001:0DB8:0:0:0:0:0:1", "2001:db8::1"],
  ["::", "::"],
])("%s is the address %s", (text, canonical) => expect(formatIp(parseIp(text))).toBe(canonical));

test.each(["", "1", "1.2.3", "0x1.2.3.4", "1.2.3.256", " 1.2.3.4", "fe80::1%eth0", "1::2::3", ":::", "12345::", "1:2"])(
  "%j is no address",
  (text) => expect(parseIp(text)).toBeUndefined(),
);

test("agrees with Node.js on what an address is, leading zeros apart", () => {
  const groups = fc.array(fc.constantFrom("", "", "1", "ab", "ffff", "1.2.3.4", "1.2.3"), { maxLength: 10 });
  const agrees = (parts) => (parseIp(parts.join(":")) !== undefined) === (isIP(parts.join(":")) !== 0);
  fc.assert(fc.property(groups, agrees), { seed: 1, numRuns: 5000 });
});

test("a range holds the addresses under its prefix, of its own family", () => {
  const holds = (range, address) => cidrContains(parseCidr(range), parseIp(address));
  expect([holds("10.0.0.7/24", "10.0.0.0"), holds("10.0.0.7/24", "10.0.0.255")]).toEqual([true, true]);
  expect([holds("10.0.0.0/24", "10.0.1.0"), holds("::/0", "10.0.0.1")]).toEqual([false, false]);
  expect(["10.0.0.0", "10.0.0.0/33", "::/129", "10.0.0.0/-1"].map(parseCidr)).toEqual(Array(4).fill(undefined));
});
