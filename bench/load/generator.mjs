// The load that wrk cannot make: with client certificates, at several servers, each request once, or during other work.
import { setTimeout as sleep } from "node:timers/promises";
import { percentiles, range } from "../lists.mjs";
import { bytesOf, converse, open } from "./connection.mjs";
import { generating } from "./cores.mjs";
import { checkSample } from "./sample.mjs";

const CONNECTIONS = 32;

/**
 * Cycles through the requests of each source, a { client, requests }, after a checked sample and a warm-up.
 * It lasts for `seconds`, or for as long as `during()` does. Resolves to { rate, p50, p99 }.
 */
export async function load(sources, { seconds, connections = CONNECTIONS, during = () => sleep(seconds * 1000) }) {
  for (const { client, requests } of sources) await checkSample(client, requests);
  const cycles = sources.map(({ client, requests }) => cycle(requests.map((request) => bytesOf(client, request))));
  const sockets = await Promise.all(range(connections, (i) => open(sources[i % sources.length].client)));
  let [running, times, began] = [true, [], 0];
  const measure = async () => {
    await sleep(Math.min(2, seconds) * 1000);
    [times, began] = [[], performance.now()];
    await generating(during).finally(() => (running = false));
  };
  const next = (i) => running && cycles[i % sources.length]();
  await Promise.all([measure(), converseOnAll(sockets, next, (time) => times.push(time))]);
  return summary(times, began);
}

/** Sends each request once. Resolves to { rate, p50, p99 }. */
export async function sendOnce(client, requests) {
  const unsent = requests.map((request) => bytesOf(client, request)).values();
  const sockets = await Promise.all(range(CONNECTIONS, () => open(client)));
  const [times, began] = [[], performance.now()];
  const next = () => unsent.next().value;
  await generating(() => converseOnAll(sockets, next, (time) => times.push(time)));
  return summary(times, began);
}

async function converseOnAll(sockets, next, onAnswer) {
  try {
    await Promise.all(sockets.map((socket, i) => converse(socket, () => next(i), onAnswer)));
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

function cycle(items) {
  let at = 0;
  return () => items[at++ % items.length];
}

function summary(times, began) {
  return { rate: (times.length / (performance.now() - began)) * 1000, ...percentiles(times) };
}
