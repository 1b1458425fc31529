// A body that is all there needs no second check of its sender. One that comes later does.
import { constants } from "node:http2";
import { expect, test } from "vitest";
import { answerTo, bearer, head, listening, post, start, until } from "../../support/limits.ts";

const REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const BINDING = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/alice";
const body = JSON.stringify({ spec: { user: "bob", nonResourceAttributes: { verb: "get", path: "/a" } } });

test.each([0, 10, body.length])("on HTTP/2, with %d bytes sent before the grant is taken away", async (sent) => {
  const { engine, http2, seen, settle } = await listening();
  const session = await http2();
  expect((await post(session, REVIEWS, "alice", body)).code).toBe(201);
  const stream = start(session, REVIEWS, "alice", "POST");
  stream.write(body.slice(0, sent));
  await until(() => expect(seen.arrived).toBe(2));
  await settle();
  await engine.admin.delete(BINDING);
  expect((await answerTo(stream.end(body.slice(sent)))).code).toBe(403);
});

test("a delete whose stream is reset is never carried out without its options", async () => {
  const { engine, http2, seen, settle } = await listening();
  const session = await http2();
  for (let turns = 0; turns < 6; turns++) {
    const stream = session.request({ ":path": BINDING, ":method": "DELETE", ...bearer("bob") }, { endStream: false });
    stream.on("error", () => {}).end(JSON.stringify({ dryRun: ["All"] }));
    for (let turn = 0; turn <= turns; turn++) await new Promise(setImmediate);
    stream.close(constants.NGHTTP2_CANCEL);
  }
  await settle();
  await until(() => expect(seen.answered).toBe(seen.arrived));
  expect([seen.arrived > 1, (await engine.admin.get(BINDING)).code]).toEqual([true, 200]);
});

test("on HTTP/1.1, with the last byte sent after the grant is taken away", async () => {
  const { engine, http1, seen, settle } = await listening();
  const socket = await http1();
  const request = head("POST", REVIEWS, { ...bearer("alice"), "content-length": body.length }) + body;
  socket.write(request + request.slice(0, -1));
  await until(() => expect(seen).toEqual({ arrived: 2, answered: 1 }));
  await settle();
  await engine.admin.delete(BINDING);
  socket.write(request.slice(-1));
  await until(() => expect(socket.received.match(/^HTTP\/1.1 \d+/gm)).toEqual(["HTTP/1.1 201", "HTTP/1.1 403"]));
});
