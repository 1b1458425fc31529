// What an administrator, or another tenant, does to etcd, through its JSON gateway.
import { until } from "../until.ts";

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

export async function freeQuota(url: string): Promise<void> {
  await call(url, "kv/deleterange", { key: BALLAST_KEY });
  await compact(url);
  await call(url, "maintenance/defragment", {});
  const { alarms } = await call(url, "maintenance/alarm", { action: "GET" });
  for (const alarm of alarms) await call(url, "maintenance/alarm", { ...alarm, action: "DEACTIVATE" });
}

function post(url: string, method: string, body: object): Promise<Response> {
  return fetch(`${url}/v3/${method}`, { method: "POST", body: JSON.stringify(body) });
}

async function call(url: string, method: string, body: object) {
  const response = await post(url, method, body);
  if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
  return response.json();
}
