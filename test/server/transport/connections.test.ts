import { once } from "node:events";
import { constants } from "node:http2";
import { describe, expect, test } from "vitest";
import { DAY } from "../../../src/base/clock.ts";
import { kubeconfigOf, mockServer, saved } from "../../outbound/support.ts";
import { answerTo, ask, bearer, head, KIB, listening, MAPS, MIB, start, until } from "../../support/limits.ts";

const closed = (client) => until(() => expect(client.destroyed).toBe(true));

describe("time", () => {
  test("a handshake has 32 seconds", async () => {
    const { tcp, pass } = await listening();
    const socket = await tcp();
    socket.write(Buffer.from([0x16, 3, 1]));
    await pass(32);
    expect(socket.destroyed).toBe(false);
    await pass(1);
    await closed(socket);
  });

  test("headers that trickle do not keep a connection", async () => {
    const { http1, pass } = await listening();
    const socket = await http1();
    socket.write("GET /livez HTTP/1.1\r\n");
    await pass(120);
    socket.write("host: a\r\n");
    expect(socket.destroyed).toBe(false);
    await pass(1);
    await closed(socket);
  });

  test("an HTTP/1.1 connection is closed two minutes after its last request", async () => {
    const { http1, pass } = await listening();
    const socket = await http1();
    await pass(100);
    socket.write(head("GET", "/livez"));
    await pass(120);
    expect([socket.received.endsWith("ok"), socket.destroyed]).toEqual([true, false]);
    await pass(1);
    await closed(socket);
  });

  test("an idle HTTP/2 connection is told to go away, whatever it pings, and one with a quiet watch stays", async () => {
    const { http2, pass } = await listening();
    const [idle, watching] = [await http2(), await http2()];
    await once(start(watching, `${MAPS}?watch=true`, "alice").resume(), "response");
    await pass(120);
    await new Promise((resolve) => idle.ping(resolve));
    expect(idle.closed).toBe(false);
    const goAway = once(idle, "goaway");
    await pass(1);
    expect((await goAway)[0]).toBe(constants.NGHTTP2_NO_ERROR);
    await pass(600);
    expect((await ask(watching, "/livez")).code).toBe(200);
  });

  test("a clock that jumps closes nothing", async () => {
    const { http2, clock } = await listening();
    const session = await http2();
    clock.advance(DAY);
    expect((await ask(session, "/livez")).code).toBe(200);
  });
});

describe("numbers", () => {
  test("the oldest unauthenticated connection is closed, and never one that has authenticated", async () => {
    const { http2 } = await listening({ totals: { unauthenticatedConnections: 2 } });
    const known = await http2();
    await ask(known, MAPS, "alice");
    const [oldest, next] = [await http2(), await http2()];
    expect((await ask(oldest, "/livez")).code).toBe(200);
    expect((await ask(oldest, "/livez", "made-up")).code).toBe(401);
    const newest = await http2();
    await closed(oldest);
    for (const session of [known, next, newest]) expect((await ask(session, "/livez")).code).toBe(200);
  });

  test("the user with the most connections makes room", async () => {
    const { http2 } = await listening({ totals: { connections: 3 } });
    const sessions = [];
    for (const user of ["bob", "alice", "alice", "admin"]) {
      expect(sessions.some((session) => session.destroyed)).toBe(false);
      sessions.push(await http2());
      expect((await ask(sessions.at(-1), MAPS, user)).code).toBe(200);
    }
    await until(() => expect(sessions.map((session) => session.destroyed)).toEqual([false, true, false, false]));
  });

  test("a connection that resets streams without end is closed", async () => {
    const { http2 } = await listening();
    const reset = async (session, count) => {
      for (let done = 0; done < count && !session.closed && !session.destroyed; done += 100) {
        const streams = Array.from({ length: 100 }, () => start(session, MAPS, "alice", "POST"));
        await new Promise((resolve) => session.ping(resolve));
        for (const stream of streams) stream.destroy(new Error("reset"));
        await new Promise(setImmediate);
      }
    };
    const session = await http2();
    await reset(session, 900);
    expect((await ask(session, MAPS, "alice")).code).toBe(200);
    await reset(session, 2000);
    await closed(session);
    expect((await answerTo(start(await http2(), MAPS, "alice", "POST").end("{}"))).code).toBe(422);
  });

  test("what pipelined requests hold ends with their connection", async () => {
    const { http1, http2, seen, settle } = await listening({ options: { maxWatchesPerUser: 2 } });
    const watch = head("GET", `${MAPS}?watch=true`, bearer("alice"));
    const socket = await http1();
    socket.write(watch.repeat(2));
    await until(() => expect(seen.answered).toBe(2));
    socket.destroy();
    await settle();
    const session = await http2();
    for (let each = 0; each < 2; each++)
      expect((await once(start(session, `${MAPS}?watch=true`, "alice"), "response"))[0][":status"]).toBe(200);
  });

  test("1,000 requests can be pipelined", async () => {
    const { http1 } = await listening();
    const [within, beyond] = [await http1(), await http1()];
    const tiny = "GET / HTTP/1.1\r\nhost:\r\n\r\n";
    within.write(tiny.repeat(1000));
    await until(() => expect(within.received.split("HTTP/1.1 403")).toHaveLength(1001));
    expect(within.destroyed).toBe(false);
    beyond.write(tiny.repeat(1001));
    await closed(beyond);
  });
});

describe("bytes", () => {
  test("no header is dropped: the last of 2,000 counts, and one more is refused", async () => {
    const { http1 } = await listening();
    const codeWith = async (count) => {
      const filler = Object.fromEntries(Array.from({ length: count - 3 }, (_, at) => [`h${at}`, "v"]));
      const socket = await http1();
      socket.write(head("GET", MAPS, { authorization: "Bearer admin", ...filler, "impersonate-user": "carol" }));
      await until(() => expect(socket.received).toContain("\r\n"));
      return Number(socket.received.split(" ")[1]);
    };
    expect([await codeWith(2000), await codeWith(2001), await codeWith(5000)]).toEqual([403, 431, 431]);
  });

  test("headers can have 1 MiB and 4 KiB", async () => {
    const { http1 } = await listening();
    const [within, beyond] = [await http1(), await http1()];
    within.write(head("GET", "/livez", { a: "x".repeat(MIB + 3 * KIB) }));
    beyond.write(head("GET", "/livez", { a: "x".repeat(MIB + 4 * KIB) }));
    await until(() => expect(within.received).toMatch(/^HTTP\/1.1 200/));
    await closed(beyond);
    expect(beyond.received).not.toMatch(/^HTTP\/1.1 200/);
  });

  test("unauthenticated connections with the most unfinished headers are closed once they hold too much together", async () => {
    const { http1, pass } = await listening({ totals: { unauthenticatedBytes: 100 * KIB } });
    const [small, large] = [await http1(), await http1()];
    small.write(`GET /livez HTTP/1.1\r\nhost: a\r\na: ${"x".repeat(40 * KIB)}`);
    large.write(`GET /livez HTTP/1.1\r\nhost: a\r\na: ${"x".repeat(60 * KIB)}`);
    await pass(1);
    expect([small.destroyed, large.destroyed]).toEqual([false, false]);
    large.write("x".repeat(40 * KIB));
    await pass(1);
    await closed(large);
    small.write("\r\n\r\n");
    await until(() => expect(small.received).toMatch(/^HTTP\/1.1 200/));
  });

  test("only so many made-up tokens wait for a webhook, and known connections and probes pass them", async () => {
    let release = () => {};
    const held = new Promise((resolve) => (release = resolve));
    const webhook = await mockServer(() => held.then(() => [200, { status: { authenticated: false } }]));
    const { http2 } = await listening({
      options: { authenticationTokenWebhookConfigFile: saved(kubeconfigOf(webhook)) },
      totals: { pendingAuthenticationBytes: 40 * KIB },
    });
    const [known, unauthenticated] = [await http2(), await http2()];
    await ask(known, MAPS, "alice");
    const waiting = [ask(unauthenticated, MAPS, "made-up"), ask(unauthenticated, MAPS, "made-up")];
    expect(await ask(unauthenticated, MAPS, "made-up")).toMatchObject({ code: 429, headers: { "retry-after": "1" } });
    expect([(await ask(known, MAPS, "bob")).code, (await ask(unauthenticated, "/livez")).code]).toEqual([200, 200]);
    release();
    expect((await Promise.all(waiting)).map(({ code }) => code)).toEqual([401, 401]);
    expect((await ask(unauthenticated, MAPS, "alice")).code).toBe(200);
  });
});
