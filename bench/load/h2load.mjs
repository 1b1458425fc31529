import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:http2";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { generating } from "./cores.mjs";
import { decodeAnswer, encodeReview, PROTOBUF } from "./protobuf.mjs";
import { check } from "./sample.mjs";

/** h2load sends one body only, so each of these sends another, on one connection with four streams. */
const PROCESSES = 8;
const GO_HEADERS = { "content-type": PROTOBUF, accept: `${PROTOBUF},application/json`, "accept-encoding": "gzip" };

/** Reviews a second over HTTP/2 with protobuf bodies. It uses the first eight of the requests. */
export async function h2loadRate({ space, admin }, requests, seconds) {
  const headers = { ...GO_HEADERS, ...admin.headers };
  const used = requests.slice(0, PROCESSES);
  await checkAnswers(admin, headers, used);
  const shared = [
    ...["-c1", "-m4", `--warm-up-time=${Math.min(2, seconds) * 1000}ms`, `--duration=${seconds * 1000}ms`],
    ...Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`),
  ];
  const send = ({ path, body }, i) =>
    answersOf([...shared, `--data=${space.file(`body-${i}`, encodeReview(body))}`, admin.url + path]);
  const counts = await generating(() => Promise.all(used.map(send)));
  return counts.reduce((sum, count) => sum + count) / seconds;
}

async function answersOf(args) {
  const { stdout } = await promisify(execFile)("h2load", args);
  const succeeded = /(\d+) succeeded, 0 failed, 0 errored, 0 timeout/.exec(stdout)?.[1];
  if (!(succeeded > 0) || !stdout.includes("protocol: h2") || !stdout.includes(" 0 3xx, 0 4xx, 0 5xx"))
    throw new Error(`requests failed under load:\n${stdout}`);
  return Number(succeeded);
}

async function checkAnswers({ url, tls }, headers, requests) {
  const session = connect(url, tls);
  await once(session, "connect");
  try {
    for (const request of requests) {
      const stream = session.request({ ":method": "POST", ":path": request.path, ...headers });
      const [head] = await once(stream.end(encodeReview(request.body)), "response");
      check(request, { code: head[":status"], body: decodeAnswer(head["content-type"], await buffer(stream)) });
    }
  } finally {
    session.close();
  }
}
