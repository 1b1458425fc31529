// Real replicas on a real etcd. Each has a clock that stands still, so only a test ends a term or a delay.
import { randomBytes, randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { HOUR, SECOND } from "../../src/base/clock.ts";
import { parseCidr } from "../../src/model/addresses.ts";
import { DEFAULT_OPTIONS } from "../../src/server/config/options.ts";
import { applyManifests } from "../../src/server/setup/apply-manifests.ts";
import { startServer } from "../../src/server/setup/start.ts";
import { EtcdClient } from "../../src/store/etcd/client.ts";
import { revokeUser } from "../authn/support.ts";
import { object } from "../parity/lib/objects.mjs";
import { clientOf, collectionOf, pathOf } from "../support/engine.ts";
import { startEtcd, startProxy } from "../support/etcd.ts";
import { folderWith } from "../support/folder.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { describeWith } from "../support/programs.ts";
import { REQUESTS, signingRequest } from "../support/signing-requests.ts";
import { WIDGETS, widget } from "./support.ts";

const WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const REVOCATIONS = "/apis/kubevouch.io/v1/revocations";
const ENCRYPTION = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "EncryptionConfiguration",
  resources: [
    {
      resources: ["secrets"],
      providers: [{ aesgcm: { keys: [{ name: "one", secret: randomBytes(32).toString("base64") }] } }],
    },
  ],
};
const namespace = (name) => object("v1", "Namespace", name);
const account = (space, name = "default") => object("v1", "ServiceAccount", name, space);
const configMap = (space, name, metadata = {}) => object("v1", "ConfigMap", name, space, { metadata });
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});
const tokenSecret = (name) =>
  object("v1", "Secret", name, "default", {
    type: "kubernetes.io/service-account-token",
    metadata: { annotations: { "kubernetes.io/service-account.name": "default" } },
  });
const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 20 });

let etcd: Awaited<ReturnType<typeof startEtcd>>;

async function replica(etcdPrefix, { options = {}, manifests = [] } = {}) {
  const clock = new ManualClock();
  const logged = [];
  const log = Object.fromEntries(
    ["info", "warn", "error"].map((level) => [level, (message, fields) => logged.push({ level, message, ...fields })]),
  );
  const files = folderWith({ tokens: "admin,admin,1,system:masters\n", encryption: JSON.stringify(ENCRYPTION) });
  const [tokenAuthFile, encryptionProviderConfig] = [`${files}/tokens`, `${files}/encryption`];
  const own = { securePort: 0, dataDir: folderWith(), tokenAuthFile, encryptionProviderConfig };
  const shared = {
    etcdServers: etcd.urls,
    etcdPrefix,
    etcdCompactionInterval: 0,
    leaderElectLeaseDuration: 300 * SECOND,
  };
  const engine = {};
  const seed = (started) => applyManifests(Object.assign(engine, started), manifests);
  const { stop } = await startServer({ ...DEFAULT_OPTIONS, ...own, ...shared, ...options }, { clock, log, seed });
  onTestFinished(stop);
  const as = (token) => clientOf(engine.app, { authorization: `Bearer ${token}` });
  const admin = as("admin");
  return {
    controllers: engine.controllers,
    stop,
    clock,
    logged,
    as,
    admin,
    read: (item) => admin.get(pathOf(item)).then(({ code, body }) => (code === 200 ? body : code)),
    async create(item) {
      const { code, body } = await admin.post(collectionOf(item), item);
      if (code !== 201) throw new Error(`answered ${code}: ${body.message}`);
      return body;
    },
    leads: async () =>
      /^leader_election_master_status\{name="kube-controller-manager"\} 1$/m.test((await admin.get("/metrics")).body),
  };
}

async function pair({ first = {}, second = {} } = {}) {
  const prefix = `/${randomUUID()}`;
  const holder = await replica(prefix, { options: first });
  return { prefix, holder, standby: await replica(prefix, { options: second }) };
}

async function proxied() {
  const proxy = await startProxy(etcd.urls[0]);
  onTestFinished(proxy.stop);
  return { proxy, options: { etcdServers: [proxy.url] } };
}

describeWith(["etcd"], "replicas' controllers", () => {
  beforeAll(async () => {
    etcd = await startEtcd();
  }, 60_000);
  afterAll(() => etcd.stop());

  test("three first starts at once with the same manifests are complete and quiet, and one leads", async () => {
    const pod = object("v1", "Pod", "web", "implied", { spec: { containers: [{ name: "web", image: "web" }] } });
    const given = [namespace("named"), pod, WIDGETS, widget("implied", "one"), tokenSecret("legacy")];
    const prefix = `/${randomUUID()}`;
    const start = async () => {
      const manifests = structuredClone(given).map((each) => ({ object: each, file: "given.yaml", line: 1 }));
      const started = await replica(prefix, { manifests });
      const role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "view");
      const accounts = ["default", "kube-system", "kube-public", "kube-node-lease", "named"].map((each) =>
        account(each),
      );
      for (const each of [...given, role, ...accounts]) expect(await started.read(each)).toHaveProperty("metadata.uid");
      return started;
    };
    const replicas = await Promise.all([start(), start(), start()]);
    expect((await Promise.all(replicas.map((each) => each.leads()))).sort()).toEqual([false, false, true]);
    for (const each of replicas) await each.controllers.done();
    expect(replicas.flatMap(({ logged }) => logged).filter(({ level }) => level !== "info")).toEqual([]);
  });

  test("Services that are created on two replicas at once share no cluster IP and no node port", async () => {
    const options = { serviceClusterIpRange: [parseCidr("10.96.0.0/27")], serviceNodePortRange: [31000, 31028] };
    const { holder, standby } = await pair({ first: options, second: options });
    const post = (index, spec) => {
      const service = object("v1", "Service", `s${index}`, "default", { spec: { ports: [{ port: 80 }], ...spec } });
      return (index % 2 ? holder : standby).admin.post(collectionOf(service), service);
    };
    for (let round = 1; round <= 9; round++) {
      const rivals = [0, 1].map((side) => post(100 * round + side, { clusterIP: `10.96.0.${round + 1}` }));
      expect((await Promise.all(rivals)).map(({ code }) => code).sort()).toEqual([201, 422]);
    }
    const replies = await Promise.all(Array.from({ length: 22 }, (_, index) => post(index, { type: "NodePort" })));
    const specs = replies.filter(({ code }) => code === 201).map(({ body }) => body.spec);
    expect(specs).toHaveLength(20);
    expect(new Set(specs.map(({ clusterIP }) => clusterIP)).size).toBe(20);
    expect(new Set(specs.map(({ ports }) => ports[0].nodePort)).size).toBe(20);
  });

  test("two replicas admit exactly what fits a quota, and a delete on one makes room on the other", async () => {
    const { holder, standby } = await pair();
    const quota = await standby.create(
      object("v1", "ResourceQuota", "q", "default", { spec: { hard: { secrets: "15" } } }),
    );
    const secret = (name) => object("v1", "Secret", name, "default");
    /** Six clients create until they are refused, while the holder counts. Returns what they have stored. */
    const fill = async (round) => {
      const stored = [];
      const client = async ({ admin }, id) => {
        for (let count = 0; ; count++) {
          const { code, body } = await admin.post(collectionOf(secret("")), secret(`s${round}-${id}-${count}`));
          if (code !== 201) return expect(body.message).toContain("exceeded quota");
          stored.push(body);
        }
      };
      await Promise.all([holder, standby, holder, standby, holder, standby].map(client));
      return stored;
    };
    const first = await fill(0);
    expect(first).toHaveLength(15);
    await Promise.all(first.slice(0, 9).map((each) => standby.admin.delete(pathOf(each))));
    expect(await fill(1)).toHaveLength(9);
    await eventually(async () => (await standby.read(quota)).status).toEqual({
      hard: quota.spec.hard,
      used: quota.spec.hard,
    });
  });

  test("the holder does the work for what is created on a standby, which is then left with none", async () => {
    const { standby } = await pair();
    await standby.create(namespace("team"));
    expect(await standby.read(account("team"))).toHaveProperty("metadata.uid");
    await standby.create(WIDGETS);
    await standby.create(widget("team", "one"));
    await eventually(async () => (await standby.read(WIDGETS)).status.conditions?.length).toBe(2);
    const { object: request } = await signingRequest(
      "join",
      "kube-apiserver-client-kubelet",
      "O=system:nodes, CN=system:node:a",
    );
    await standby.admin.post(REQUESTS, request);
    const status = async () => (await standby.admin.get(`${REQUESTS}/${request.metadata.name}`)).body.status;
    await eventually(status).toHaveProperty("certificate");
    await standby.admin.delete(pathOf(namespace("team")));
    await eventually(() => standby.read(namespace("team"))).toBe(404);
    await eventually(() => {
      standby.clock.advance(SECOND);
      return Promise.race([standby.controllers.done().then(() => true), new Promise(setImmediate)]);
    }).toBe(true);
    expect(standby.logged.filter(({ level, credentialId }) => level !== "info" || credentialId)).toEqual([]);
  });

  test("a name that is revoked on either replica is so on both, whichever clock is ahead", async () => {
    const { holder, standby } = await pair();
    standby.clock.advance(30 * SECOND);
    const issue = async ({ admin }) =>
      (await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", {})).body.status.token;
    const codes = (token) => Promise.all([holder, standby].map(async ({ as }) => (await as(token).get("/api")).code));
    for (const [revoker, issuer] of [
      [holder, standby],
      [standby, holder],
    ]) {
      const before = await issue(issuer);
      await revokeUser(revoker, "system:serviceaccount:default:default");
      const after = await issue(issuer);
      expect([...(await codes(before)), ...(await codes(after))]).toEqual([401, 401, 200, 200]);
    }
  });

  test("a standby stores only what it alone knows, and does the rest as soon as the holder stops", async () => {
    const { holder, standby } = await pair();
    await standby.create(tokenSecret("used"));
    await eventually(async () => (await standby.read(tokenSecret("used"))).data?.token).toBeTruthy();
    const token = atob((await standby.read(tokenSecret("used"))).data.token);
    const issued = await standby.admin.post(`${pathOf(account("default"))}/token`, { spec: {} });
    const { jti } = JSON.parse(Buffer.from(issued.body.status.token.split(".")[1], "base64url").toString());
    await holder.controllers.stop();

    await standby.as(token).post(WHO_AM_I, {});
    await eventually(async () => (await holder.read(tokenSecret("used"))).metadata.labels).toHaveProperty([
      "kubernetes.io/legacy-token-last-used",
    ]);
    await standby.admin.post(REVOCATIONS, { metadata: { name: "leak" }, spec: { credentialIDs: [`JTI=${jti}`] } });
    expect((await standby.as(issued.body.status.token).post(WHO_AM_I, {})).code).toBe(401);
    await eventually(async () => (await holder.admin.get(`${REVOCATIONS}/leak`)).body.status?.confirmed?.length).toBe(
      1,
    );
    await standby.create(namespace("team"));
    expect(await standby.read(account("team"))).toHaveProperty("metadata.uid");

    const owner = await standby.create(configMap("team", "owner"));
    const dependent = await standby.create(configMap("team", "dependent", ownedBy(owner)));
    const event = await standby.create(object("v1", "Event", "old", "team", { involvedObject: { namespace: "team" } }));
    await standby.create(tokenSecret("new"));
    await standby.admin.delete(pathOf(owner));
    standby.clock.advance(HOUR / 2);
    await standby.controllers.idle();
    expect(await standby.read(dependent)).toEqual(dependent);
    expect((await standby.read(tokenSecret("new"))).data).toBeUndefined();

    await holder.stop();
    await eventually(standby.leads).toBe(true);
    await eventually(() => standby.read(dependent)).toBe(404);
    await eventually(async () => (await standby.read(tokenSecret("new"))).data?.token).toBeTruthy();
    expect(await standby.read(event)).toEqual(event);
    standby.clock.advance(HOUR / 2);
    await eventually(() => standby.read(event)).toBe(404);
  });

  test("a holder that is cut off is replaced, stands by, and later competes again", async () => {
    const { proxy, options } = await proxied();
    const prefix = `/${randomUUID()}`;
    const first = await replica(prefix, { options: { ...options, leaderElectLeaseDuration: 3 * SECOND } });
    proxy.cut();
    first.clock.advance(2 * SECOND);
    expect(first.controllers.leads).toBe(false);
    const second = await replica(prefix);
    await eventually(second.leads).toBe(true);
    proxy.heal();
    await eventually(() => {
      first.clock.advance(SECOND);
      return first.logged.some(({ holder }) => holder);
    }).toBe(true);
    expect(first.controllers.leads).toBe(false);
    await second.stop();
    await eventually(first.leads).toBe(true);
  });

  test("replicas with different flags do not undo each other's work", async () => {
    const marker = configMap("kube-system", "kube-apiserver-legacy-service-account-token-tracking");
    const prefix = `/${randomUUID()}`;
    const holder = await replica(prefix);
    const stored = await holder.read(marker);
    const other = await replica(prefix, { options: { serviceAccountLookup: false } });
    await other.controllers.idle();
    expect(await other.read(marker)).toEqual(stored);
    await holder.stop();
    await eventually(() => other.read(marker)).toBe(404);
  });

  test("after a gap in its feed, a new holder collects what is due and nothing else", async () => {
    const { proxy, options } = await proxied();
    const { holder, standby } = await pair({ second: options });
    await holder.create(WIDGETS);
    const owner = await holder.create(widget("default", "owner"));
    const dependent = await standby.create(configMap("default", "dependent", ownedBy(owner)));
    await holder.controllers.stop();
    proxy.cut();
    await holder.admin.delete(pathOf(owner));
    await holder.admin.delete(pathOf(WIDGETS));
    await holder.admin.patch(pathOf(WIDGETS), { metadata: { finalizers: null } });
    await holder.create(namespace("team"));
    const kept = await holder.create(configMap("team", "kept"));
    await holder.admin.patch(pathOf(namespace("team")), { metadata: { labels: { changed: "last" } } });
    await holder.stop();
    const client = new EtcdClient(etcd.urls);
    onTestFinished(() => client.close());
    await client.compact((await client.range({ from: "any" })).revision);
    proxy.heal();
    await eventually(() => {
      standby.clock.advance(40 * SECOND);
      return standby.read(dependent);
    }).toBe(404);
    await standby.controllers.idle();
    expect(await standby.read(kept)).toEqual(kept);
    expect(await standby.read(account("team"))).toHaveProperty("metadata.uid");
  });
});
