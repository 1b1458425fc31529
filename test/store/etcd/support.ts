// A store on etcd that holds things with a number each.
import { onTestFinished, vi } from "vitest";
import { EtcdBackend } from "../../../src/store/etcd/backend.ts";
import { EtcdClient } from "../../../src/store/etcd/client.ts";
import { EtcdMirror } from "../../../src/store/etcd/mirror.ts";
import { Store } from "../../../src/store/store.ts";
import { ManualClock } from "../../support/manual-clock.ts";

export const UNAVAILABLE = { code: 503 };
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

export function recordingLog() {
  const [errors, warnings] = [[], []];
  const into = (list) => (message, fields) => list.push({ message, ...fields });
  return { errors, warnings, log: { info() {}, warn: into(warnings), error: into(errors) } };
}

export function clientOf(urls) {
  const client = new EtcdClient(urls);
  onTestFinished(() => client.close());
  return client;
}

export async function replica(urls, layout) {
  const { log, errors, warnings } = recordingLog();
  const mirror = await EtcdMirror.open(clientOf(urls), layout, log);
  const store = new Store({ backend: new EtcdBackend(mirror), clock: new ManualClock(), log });
  onTestFinished(() => store.close());
  const seen = [];
  store.follow("things", ({ name, before, after }) => seen.push([name, before?.spec, after?.spec]));
  store.onGap(() => seen.push("gap"));
  await store.start();
  const put = async (name, spec) => {
    await store.catchUp();
    const expected = Number(store.get("things", "", name)?.metadata.resourceVersion ?? 0);
    return store.commit({ resource: "things", namespace: "", name }, expected, spec && { metadata: { name }, spec });
  };
  const state = async () => {
    await store.catchUp();
    return Object.fromEntries([...store.list("things")].map(({ metadata, spec }) => [metadata.name, spec]));
  };
  return { store, mirror, seen, errors, warnings, put, state };
}
