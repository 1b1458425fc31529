import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { adminBinding } from "../../support/admin-binding.ts";
import {
  answerTo,
  bearer,
  head,
  KIB,
  listening,
  MAPS,
  MIB,
  mapOfSize,
  post,
  start,
  until,
} from "../../support/limits.ts";

describe("a body", () => {
  test("can have 3 MiB, and 256 KiB from the anonymous user", async () => {
    const { http2, engine } = await listening();
    await engine.create(adminBinding("system:anonymous"));
    const session = await http2();
    const code = async (token, bytes) => (await post(session, MAPS, token, mapOfSize(bytes))).code;
    expect([await code("alice", 3 * MIB), await code("alice", 3 * MIB + 1)]).toEqual([201, 413]);
    expect([await code(undefined, 256 * KIB), await code(undefined, 256 * KIB + 1)]).toEqual([201, 413]);
  });

  test("is read whole when its few frames have all arrived before its turn", async () => {
    const session = await (await listening()).http2();
    for (const size of [KIB, 20 * KIB, 40 * KIB, 20 * KIB])
      expect((await post(session, MAPS, "alice", mapOfSize(size))).code).toBe(201);
  });

  test("has a minute, and arrives whole from single bytes", async () => {
    const { http2, pass } = await listening();
    const session = await http2();
    const [early, late] = [start(session, MAPS, "alice", "POST"), start(session, MAPS, "alice", "POST")];
    const answers = [answerTo(early), answerTo(late)];
    for (const character of mapOfSize(0)) await new Promise((resolve) => early.write(character, resolve));
    await pass(60);
    early.end();
    expect((await answers[0]).code).toBe(201);
    await pass(1);
    expect((await answers[1]).code).toBe(408);
    late.close();
  });

  test("whose client leaves gives up its place, also after waiting for it", async () => {
    const { http2, settle } = await listening({ options: { maxMutatingRequestsInflight: 1 } });
    const [leaving, staying] = [await http2(), await http2()];
    for (let each = 0; each < 2; each++) start(leaving, MAPS, "alice", "POST").write("{");
    await settle();
    leaving.destroy();
    expect((await post(staying, MAPS, "bob", mapOfSize(0))).code).toBe(201);
  });

  test("is refused while its user has half of the bytes of unfinished bodies, unless it is small", async () => {
    const { http2, settle } = await listening({ totals: { bodyBytes: 2 * MIB } });
    const session = await http2();
    const unfinished = start(session, MAPS, "alice", "POST");
    await new Promise((resolve) => unfinished.write(mapOfSize(900 * KIB), resolve));
    await settle();
    const code = async (token, bytes) => (await post(session, MAPS, token, mapOfSize(bytes))).code;
    expect([await code("alice", 400 * KIB), await code("bob", 400 * KIB)]).toEqual([429, 201]);
    expect(await code("alice", 64 * KIB)).toBe(201);
    expect((await answerTo(unfinished.end())).code).toBe(201);
    expect(await code("alice", 900 * KIB)).toBe(201);
  });
});

describe.each([
  ["no credentials", undefined, 403],
  ["a made-up token", "made-up", 401],
])("the body of a caller with %s", (_, token, code) => {
  test("is skipped on HTTP/1.1 if it is small, and the connection goes on", async () => {
    const { http1, pass } = await listening();
    const socket = await http1();
    socket.write(head("POST", MAPS, { ...bearer(token), "content-length": 256 * KIB }) + " ".repeat(256 * KIB));
    await pass(5);
    socket.write(head("GET", "/livez"));
    await until(() => expect(socket.received).toMatch(new RegExp(`^HTTP/1.1 ${code}.*HTTP/1.1 200`, "s")));
  });

  test.each([
    ["a stated length", { "content-length": 64 * MIB }, "", /connection: close/i],
    ["chunks", { "transfer-encoding": "chunked" }, "4000000\r\n", /keep-alive/],
  ])("is not read on HTTP/1.1 if it is large, with %s", async (_, headers, opening, announced) => {
    const { http1, pass, settle } = await listening();
    const socket = await http1();
    socket.allowHalfOpen = true;
    socket.write(head("POST", MAPS, { ...bearer(token), ...headers }) + opening);
    const written = new Promise((resolve) => socket.write(Buffer.alloc(64 * MIB), resolve));
    await until(() => expect(socket.received).toContain(`HTTP/1.1 ${code}`));
    expect(socket.received).toMatch(announced);
    await settle();
    await pass(3);
    await written;
    await until(() => expect(socket.errored?.code).toMatch(/ECONNRESET|EPIPE/));
  });

  test("is not read on HTTP/2", async () => {
    const session = await (await listening()).http2();
    const stream = start(session, MAPS, token, "POST");
    const ended = once(stream, "aborted");
    stream.write(Buffer.alloc(8 * MIB));
    expect((await once(stream.resume(), "response"))[0][":status"]).toBe(code);
    await ended;
    expect(session.socket.bytesWritten).toBeLessThan(256 * KIB);
  });
});

test("a client that sends all of too large a body before it reads gets its 413, and an endless one is ended", async () => {
  const { http1, http2 } = await listening();
  const socket = (await http1()).pause();
  socket.write(head("POST", MAPS, { ...bearer("alice"), "content-length": 15 * MIB }));
  await new Promise((resolve) => socket.write(Buffer.alloc(15 * MIB), resolve));
  socket.resume();
  await until(() => expect(socket.received).toMatch(/^HTTP\/1.1 413/));
  const stream = start(await http2(), MAPS, "alice", "POST").resume();
  const more = () => stream.closed || stream.write(Buffer.alloc(MIB), more);
  more();
  await once(stream, "aborted");
});
