import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ask, bearer, head, KIB, listening, MAPS, MIB, start, until } from "../../support/limits.ts";

async function withLargeMaps(given = {}, count = 3) {
  const server = await listening(given);
  for (let each = 0; each < count; each++)
    await server.engine.admin.post(MAPS, { metadata: { name: `m${each}` }, data: { a: "x".repeat(900 * KIB) } });
  return server;
}

async function stalled(session, path, token = "alice") {
  const stream = start(session, path, token);
  await once(stream, "response");
  return stream;
}

test.each([
  ["an object", `${MAPS}/m0`, 60],
  ["a list", MAPS, 60],
  ["a watch", `${MAPS}?watch=true`, 300],
])("a client that does not read %s is cut off", async (_, path, seconds) => {
  const { http2, pass } = await withLargeMaps();
  const session = await http2();
  const stream = await stalled(session, path);
  await pass(seconds);
  expect(stream.closed).toBe(false);
  await pass(1);
  await until(() => expect(stream.rstCode).toBeGreaterThan(0));
  expect((await ask(session, "/livez")).code).toBe(200);
});

test("on HTTP/1.1 too, which frees the list's place", async () => {
  const { http1, http2, pass, settle } = await withLargeMaps({ options: { maxRequestsInflight: 1 } }, 30);
  const socket = (await http1()).pause();
  socket.write(head("GET", MAPS, bearer("alice")));
  await settle();
  let code = 0;
  void ask(await http2(), "/version", "bob").then((answer) => (code = answer.code));
  await pass(1);
  expect(code).toBe(0);
  await until(async () => {
    await pass(20);
    expect(code).toBe(200);
  });
  socket.resume();
  await until(() => expect(socket.destroyed).toBe(true));
  expect(socket.received.length).toBeLessThan(25 * MIB);
});

test("a client that reads on gets the whole list, however long it takes", async () => {
  const { http2, pass } = await withLargeMaps();
  const stream = await stalled(await http2(), MAPS);
  let received = "";
  await pass(50);
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    received += chunk;
    if (received.length > MIB) break;
  }
  await pass(50);
  received += await text(stream);
  expect(JSON.parse(received).items.filter(({ data }) => data.a)).toHaveLength(3);
});

test("while a list has the only place, probes and system:masters are served, and a waiter is checked again", async () => {
  const { http2, engine, settle } = await withLargeMaps({ options: { maxRequestsInflight: 1 } });
  const session = await http2();
  const list = await stalled(session, MAPS);
  const waiting = ask(session, `${MAPS}/m0`, "bob");
  await settle();
  for (const probe of ["/livez", "/readyz", "/healthz"]) expect((await ask(session, probe)).code).toBe(200);
  expect((await ask(session, "/version", "admin")).code).toBe(200);
  await engine.admin.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/bob");
  list.resume();
  expect((await waiting).code).toBe(403);
  expect((await ask(session, "/version", "alice")).code).toBe(200);
});

test("a user's large answers wait for those that it has not read, and nobody else's do", async () => {
  const { http2, pass, settle } = await withLargeMaps({ totals: { unreadBytes: 16 * MIB } }, 1);
  const session = await http2();
  const unread = [await stalled(session, `${MAPS}/m0`), await stalled(session, `${MAPS}/m0`)];
  let code = 0;
  void ask(session, `${MAPS}/m0`, "alice").then((answer) => (code = answer.code));
  await settle();
  expect((await ask(session, `${MAPS}/m0`, "bob")).code).toBe(200);
  expect((await ask(session, "/version")).code).toBe(200);
  await pass(3);
  expect([code, unread[0].closed]).toEqual([0, false]);
  await pass(1);
  await until(() => expect([code, unread[0].closed]).toEqual([200, true]));
});

test("a get that waited for memory is checked again", async () => {
  const { http2, engine, settle } = await withLargeMaps({ totals: { unreadBytes: 4 * MIB } }, 1);
  const session = await http2();
  const unread = await stalled(session, `${MAPS}/m0`, "bob");
  const waiting = ask(session, `${MAPS}/m0`, "bob");
  await settle();
  await engine.admin.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/bob");
  unread.resume();
  expect((await waiting).code).toBe(403);
});

test("a list is broken off when its caller's access ends", async () => {
  const { http2, engine } = await withLargeMaps();
  const list = await stalled(await http2(), MAPS, "bob");
  await engine.admin.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/bob");
  let received = "";
  list.on("data", (chunk) => (received += chunk));
  await until(() => expect(list.rstCode).toBeGreaterThan(0));
  expect(received).not.toContain('"m1"');
});
