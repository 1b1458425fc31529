import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { createAuthority, issueClientCertificate, issueServingCertificate } from "../../src/pki/issue.ts";
import { ManualClock } from "../support/manual-clock.ts";

const ca = await createAuthority(Date.now());
const GET = { method: "GET", path: "/x" };

async function serve(handler, hosts = ["127.0.0.1"]) {
  const pair = await issueServingCertificate(ca, hosts, Date.now());
  const server = createServer({ ...pair, ca: ca.cert, requestCert: true, rejectUnauthorized: false }, handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server: `https://127.0.0.1:${server.address().port}`, ca: ca.cert };
}

const answering = (code, body, headers) => (_, response) => response.writeHead(code, headers).end(body);

test("sends the body, the token and the certificate, under the server's own path", async () => {
  const endpoint = await serve(async (request, response) => {
    const { url, headers, socket } = request;
    const user = socket.getPeerCertificate().subject.CN;
    response.end(JSON.stringify([url, headers.authorization, user, await text(request)]));
  });
  const pair = await issueClientCertificate(ca, { username: "ann", groups: [] }, HOUR, Date.now());
  const full = { ...endpoint, ...pair, server: `${endpoint.server}/base/`, token: () => "t" };
  const answer = await requestJson(full, { method: "POST", path: "/x?y=1", body: { a: "é" } });
  expect(answer).toEqual(["/base/x?y=1", "Bearer t", "ann", '{"a":"é"}']);
});

test("trusts only the given authority, and only for the expected name", async () => {
  const endpoint = await serve(answering(200, "{}"), ["api.test"]);
  const named = { ...endpoint, serverName: "api.test" };
  expect(await requestJson(named, GET)).toEqual({});
  await expect(requestJson(endpoint, GET)).rejects.toThrow(/altnames/);
  const other = await createAuthority(Date.now());
  await expect(requestJson({ ...named, ca: other.cert }, GET)).rejects.toThrow(/certificate/);
});

test("throws a Status as a StatusError, with the code of the answer", async () => {
  const status = { kind: "Status", code: 200, reason: "Forbidden", message: "no", details: { name: "a" } };
  const endpoint = await serve(answering(403, JSON.stringify(status)));
  const expected = { name: "StatusError", code: 403, reason: "Forbidden", message: "no", details: { name: "a" } };
  await expect(requestJson(endpoint, GET)).rejects.toMatchObject(expected);
});

test.each([
  [502, /answered with code 502$/],
  [200, /is not JSON$/],
])("quotes nothing of a %i that is not JSON", async (code, message) => {
  await expect(requestJson(await serve(answering(code, "<secret>")), GET)).rejects.toThrow(message);
});

test("follows no redirect", async () => {
  const seen = [];
  const endpoint = await serve((request, response) => {
    seen.push(request.url);
    response.writeHead(307, { location: "/elsewhere" }).end();
  });
  await expect(requestJson(endpoint, GET)).rejects.toThrow(/redirects are not followed/);
  expect(seen).toEqual(["/x"]);
});

test("takes an answer up to the bound and no larger", async () => {
  const endpoint = await serve(answering(200, '"12345678"'));
  expect(await requestJson(endpoint, { ...GET, maxAnswerBytes: 10 })).toBe("12345678");
  await expect(requestJson(endpoint, { ...GET, maxAnswerBytes: 9 })).rejects.toThrow(/larger than 9 bytes/);
});

test.each([
  ["never starts", (_, late) => late()],
  ["never ends", (response, late) => response.write("{", () => setImmediate(late))],
])("gives up on an answer that %s", async (_, stall) => {
  const clock = new ManualClock();
  const endpoint = await serve((_, response) => stall(response, () => clock.advance(500)));
  await expect(requestJson(endpoint, { ...GET, clock, timeoutMs: 500 })).rejects.toThrow(/no full answer came in 500/);
});

test("names this package and its version", async () => {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const endpoint = await serve(({ headers }, response) => response.end(JSON.stringify(headers["user-agent"])));
  expect(await requestJson(endpoint, GET)).toBe(`kubevouch/${version} (${process.platform}/${process.arch})`);
});

test("bounds a compressed answer by its real size, and refuses a damaged one", async () => {
  const packed = gzipSync(JSON.stringify("x".repeat(9998)));
  const gzipped = (body) => serve(answering(200, body, { "content-encoding": "gzip" }));
  const endpoint = await gzipped(packed);
  expect(await requestJson(endpoint, { ...GET, maxAnswerBytes: 10_000 })).toHaveLength(9998);
  await expect(requestJson(endpoint, { ...GET, maxAnswerBytes: 9999 })).rejects.toThrow(/larger than 9999 bytes/);
  await expect(requestJson(await gzipped(packed.subarray(0, -4)), GET)).rejects.toThrow(/unexpected end/);
});

/** A clock on which each pause ends at once, and no time-out ever does. */
function hurriedClock() {
  const pauses = [];
  const after = (milliseconds, task) => {
    if (milliseconds !== HOUR) setImmediate(task, pauses.push(milliseconds));
    return () => {};
  };
  return { pauses, timing: { clock: { now: Date.now, after }, timeoutMs: HOUR } };
}

async function failing(times, failure) {
  const seen = [];
  const endpoint = await serve((request, response) =>
    seen.push(request.method) <= times ? failure(request, response) : response.end("{}"),
  );
  return { endpoint: { ...endpoint, retriesReads: true }, seen };
}

const TRANSIENT = [
  ["a 429", answering(429, '{"kind":"Status","details":{}}', { "retry-after": "7" }), 7000],
  ["a 429 that asks for a day", answering(429, "", { "retry-after": "86400" }), 30_000],
  ["a 429 without Retry-After", answering(429), 100],
  ["a 503 with Retry-After", answering(503, "", { "retry-after": "2" }), 2000],
  ["a connection that drops before the answer", ({ socket }) => socket.destroy(), 100],
  ["one that drops in the answer", ({ socket }, response) => response.write("{", () => socket.destroy()), 100],
  [
    "one that drops in a compressed answer",
    ({ socket }, response) =>
      response
        .writeHead(200, { "content-encoding": "gzip" })
        .write(gzipSync("{}").subarray(0, 12), () => socket.destroy()),
    100,
  ],
];

test.each(TRANSIENT)("sends a read or a review again after %s", async (_, failure, pause) => {
  for (const request of [GET, { method: "POST", path: "/apis/authorization.k8s.io/v1/subjectaccessreviews" }]) {
    const [{ endpoint }, { pauses, timing }] = [await failing(1, failure), hurriedClock()];
    expect([await requestJson(endpoint, { ...request, ...timing }), pauses]).toEqual([{}, [pause]]);
  }
});

test.each(TRANSIENT)("sends no write again after %s", async (_, failure) => {
  const { endpoint, seen } = await failing(Number.POSITIVE_INFINITY, failure);
  for (const method of ["POST", "PUT", "DELETE"]) {
    const request = { method, path: "/apis/example.com/v1/codereviews", ...hurriedClock().timing };
    await expect(requestJson(endpoint, request)).rejects.toThrow();
  }
  expect(seen).toEqual(["POST", "PUT", "DELETE"]);
});

test.each([
  [429, true, 11],
  [429, false, 1],
  [500, true, 1],
  [403, true, 1],
  [401, true, 1],
])("a lasting %i, with retries %s, is met %i times", async (code, retriesReads, times) => {
  const { endpoint, seen } = await failing(Number.POSITIVE_INFINITY, answering(code));
  const attempt = requestJson({ ...endpoint, retriesReads }, { ...GET, ...hurriedClock().timing });
  await expect(attempt).rejects.toMatchObject({ code });
  expect(seen).toHaveLength(times);
});
