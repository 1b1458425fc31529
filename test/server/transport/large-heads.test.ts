import { expect, test } from "vitest";
import { parseAccept } from "../../../src/server/api/accept.ts";
import { ask, bearer, head, KIB, listening, MAPS, until } from "../../support/limits.ts";
import { timePerReading } from "../../support/slices.ts";

const padded = (bytes) => `${MAPS}?a=${"a".repeat(bytes)}`;

test("a small request goes before large heads that came first, and these are served too", async () => {
  const { http1, seen, engine } = await listening();
  const socket = await http1();
  const lengths = [];
  const { app } = engine;
  engine.app = (request) => {
    lengths.push(request.url.length);
    return app(request);
  };
  // Each slice seems to use up its turn of the event loop.
  timePerReading(10);
  socket.write(head("GET", padded(17 * KIB), bearer("alice")).repeat(3) + head("GET", MAPS, bearer("bob")));
  await until(() => expect(seen.answered).toBe(4));
  expect(lengths.indexOf(MAPS.length)).toBeLessThan(3);
});

test("a large head needs room while it waits, and gives it back", async () => {
  const session = await (await listening({ totals: { bodyBytes: 70 * KIB } })).http2();
  const codes = [];
  for (const size of [20, 20, 40, 20]) codes.push((await ask(session, padded(size * KIB), "alice")).code);
  expect(codes).toEqual([200, 200, 429, 200]);
});

test("a URL can have 10,000 parameters", async () => {
  const session = await (await listening()).http2();
  const code = async (count) => (await ask(session, `${MAPS}?${Array(count).fill("a=b").join("&")}`, "alice")).code;
  expect([await code(10_000), await code(10_001)]).toEqual([200, 431]);
});

test("only the start of an Accept header is parsed", () => {
  const ranges = parseAccept(`application/yaml${",".repeat(900_000)}`);
  expect([ranges[0].type, ranges.length < 5000]).toEqual(["application/yaml", true]);
});
