import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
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
