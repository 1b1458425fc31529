// Another user, who asks for a review every 10 ms. It has a thread of its own, so that the tenant's work never delays it.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { Client } from "../../test/parity/lib/client.mjs";
import { anonymousMegabytes, mainThreadMilliseconds } from "../load/process.mjs";

const { url, ca, pid } = workerData;
const REVIEW = { spec: { resourceAttributes: { verb: "get", resource: "pods" } } };
const client = new Client(url, { ca }, { authorization: "Bearer bob-token" });
const ask = () => client.post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", REVIEW).catch(() => ({}));
/** The clock of a processor profile. */
const microseconds = () => Number(process.hrtime.bigint() / 1000n);

await ask();
const seen = { wait: 0, stall: 0, growth: 0, unanswered: 0 };
const before = anonymousMegabytes(pid);
setInterval(() => {
  seen.growth = Math.max(seen.growth, anonymousMegabytes(pid) - before);
}, 50);
let going = true;
parentPort.once("message", () => {
  going = false;
});
parentPort.postMessage("ready");

while (going) {
  const [from, worked] = [microseconds(), mainThreadMilliseconds(pid)];
  if ((await ask()).code !== 201) seen.unanswered++;
  const [stall, to] = [mainThreadMilliseconds(pid) - worked, microseconds()];
  seen.wait = Math.max(seen.wait, (to - from) / 1000);
  if (stall > seen.stall) Object.assign(seen, { stall, during: { from, to } });
  await sleep(10);
}
parentPort.postMessage(seen);
