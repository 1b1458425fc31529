// What an administrator, or another tenant, does to etcd, through its JSON gateway.
import { until } from "../faults/until.ts";

const BALLAST_KEY = btoa("/ballast");

export async function compact(url: string): Promise<void> {
  const { header } = await call(url, "kv/range", { key: BALLAST_KEY, count_only: true });
  await call(url, "kv/compaction", { revision: header.revision, physical: true });
}

export async function exhaustQuota(url: string): Promise<void> {
  const ballast = { key: BALLAST_KEY, value: Buffer.alloc(2 ** 20).toString("base64") };
  await until("etcd is out of space", async () =>
    /space exceeded/.test(await (await post(url, "kv/put", ballast)).text()),
  );
}

/** As `exhaustQuota`, but with the file well over the quota. etcd then refuses even a transaction that only deletes. */
export async function exceedQuota(url: string): Promise<void> {
  // etcd compares each put with the size of its last commit to disk, so puts that come together all pass.
  const ballast = { key: BALLAST_KEY, value: Buffer.alloc(2 ** 20).toString("base64") };
  await until("etcd is out of space", async () => {
    const replies = await Promise.all(Array.from({ length: 8 }, () => post(url, "kv/put", ballast)));
    return /space exceeded/.test((await Promise.all(replies.map((reply) => reply.text()))).join());
  });
}

/** Raises the alarm that etcd keeps from when it was full until an administrator disarms it. */
export async function raiseAlarm(url: string): Promise<void> {
  const { header } = await call(url, "maintenance/status", {});
  await call(url, "maintenance/alarm", { action: "ACTIVATE", alarm: "NOSPACE", memberID: header.member_id });
}

export async function disarm(url: string): Promise<void> {
  const { alarms = [] } = await call(url, "maintenance/alarm", { action: "GET" });
  for (const alarm of alarms) await call(url, "maintenance/alarm", { ...alarm, action: "DEACTIVATE" });
}

export async function freeQuota(url: string): Promise<void> {
  await call(url, "kv/deleterange", { key: BALLAST_KEY });
  await compact(url);
  await call(url, "maintenance/defragment", {});
  await disarm(url);
}

function post(url: string, method: string, body: object): Promise<Response> {
  return fetch(`${url}/v3/${method}`, { method: "POST", body: JSON.stringify(body) });
}

async function call(url: string, method: string, body: object) {
  const response = await post(url, method, body);
  if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
  return response.json();
}
