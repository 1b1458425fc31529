// The scenes of reach.ts on the real kube-apiserver: `reach` claims a step, and the test then performs it. One control
// plane on loopback serves a whole `describe`, and each scene starts by removing what the one before it left.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll } from "vitest";
import { Client } from "../parity/lib/client.mjs";
import { accessReview, binding, pod, role, SAR, tokenRequest } from "../parity/lib/objects.mjs";
import { startReference } from "../parity/lib/servers.mjs";
import { USERS, Workspace } from "../parity/lib/workspace.mjs";
import { collectionOf, pathOf } from "./engine.ts";
import { describeWith } from "./programs.ts";
import { BASE, PRIZE, RBAC, reachOf, rule, SHOP } from "./reach.ts";

const collections = (prefix, plurals) => plurals.split(" ").map((plural) => ({ prefix, plural }));
/** What is emptied between scenes, in this order: first whatever could refuse the other deletions. */
const CLEARED = [
  ...collections(
    "/apis/admissionregistration.k8s.io/v1",
    "mutatingwebhookconfigurations validatingwebhookconfigurations validatingadmissionpolicybindings validatingadmissionpolicies",
  ),
  ...collections(`/apis/${RBAC}/v1`, "clusterrolebindings rolebindings clusterroles roles"),
  ...collections("/apis/apps/v1", "deployments daemonsets statefulsets replicasets"),
  ...collections("/apis/batch/v1", "cronjobs jobs"),
  ...collections("/api/v1", "replicationcontrollers pods secrets configmaps serviceaccounts nodes"),
  ...collections("/api/v1", "persistentvolumeclaims persistentvolumes"),
  ...collections("/apis/storage.k8s.io/v1", "csidrivers"),
  ...collections("/apis/certificates.k8s.io/v1", "certificatesigningrequests"),
];
/** Controllers put these into every namespace. */
const AUTOMATIC = ["serviceaccounts/default", "configmaps/kube-root-ca.crt"];
/** The name of the objects with which `settle` sees how far the server's caches are. */
const MARK = "settle-mark";

/** Polls until the probe gives a 2xx reply or another truthy value, and returns that. */
export async function until(probe) {
  for (const deadline = Date.now() + 25_000; Date.now() < deadline; await sleep(15)) {
    const value = await probe();
    if (value?.code === undefined ? value : value.code < 300) return value;
  }
  throw new Error(`never came true: ${probe}`);
}

/** Awaits a request that has to succeed, and returns its body. */
export async function must(pending) {
  const { code, body } = await pending;
  if (code >= 300) throw new Error(`a request that had to succeed answered ${code}: ${body.message ?? body}`);
  return body;
}

/**
 * A `describe` whose body gets `scene(objects, subject, audiences)`. A scene ends when the next begins, so finish with
 * the hit before setting up its near miss. `flags` and `controllerFlags` go to the two programs.
 */
export function describeOnRealServer(name, body, { flags = {}, controllerFlags = {} } = {}) {
  describeWith(["openssl", "etcd", "kube-apiserver", "kube-controller-manager"], name, () => {
    let space: Workspace;
    let server: Awaited<ReturnType<typeof startReference>>;
    let stage: Stage;
    beforeAll(async () => {
      space = new Workspace();
      const signing = {
        "cluster-signing-cert-file": space.path("ca.crt"),
        "cluster-signing-key-file": space.path("ca.key"),
      };
      server = await startReference(space, {
        flags: { "enable-bootstrap-token-auth": true, ...flags },
        controllerFlags: { ...signing, ...controllerFlags },
      });
      stage = new Stage(space, server);
      await stage.rememberDefaults();
    }, 240_000);
    afterAll(async () => {
      await server?.stop();
      space?.remove();
    });
    body(async (objects, subject = "alice", audiences = []) => {
      await stage.clear();
      await stage.create(BASE, objects.flat());
      return { ...stage.tools(), ...reachOf(objects, subject, audiences) };
    });
  });
}

class Stage {
  #defaults = new Set();
  #aggregated = "";
  #marks = 0;
  #space;
  #url;
  #admin;

  constructor(space, { url, admin }) {
    this.#space = space;
    this.#url = url;
    this.#admin = admin;
  }

  async rememberDefaults() {
    await until(async () => (await this.#aggregatedRules()).every((rules) => rules.includes('"pods"')));
    await until(async () => (await this.#aggregatedRules())[0].includes('"pods/log"'));
    this.#aggregated = String(await this.#aggregatedRules());
    await until(() => this.#admin.get("/api/v1/namespaces/kube-public/serviceaccounts/default"));
    for (const { metadata } of await this.#stored()) this.#defaults.add(metadata.uid);
  }

  /** Namespaces stay, without their labels, since deleting one takes seconds. */
  async clear() {
    for (const { metadata, prefix, plural } of await this.#stored()) {
      const { uid, name, namespace, finalizers } = metadata;
      if (this.#defaults.has(uid) || name === MARK || AUTOMATIC.includes(`${plural}/${name}`)) continue;
      const path = `${prefix}${namespace ? `/namespaces/${namespace}` : ""}/${plural}/${name}`;
      if (finalizers) await this.#admin.patch(path, { metadata: { finalizers: null } });
      await this.#admin.delete(`${path}?gracePeriodSeconds=0&propagationPolicy=Background`);
    }
    for (const { metadata } of (await must(this.#admin.get("/api/v1/namespaces"))).items) {
      if (Object.keys(metadata.labels).length === 1) continue;
      const unlabel = [{ op: "replace", path: "/metadata/labels", value: {} }];
      await must(this.#admin.patch(`/api/v1/namespaces/${metadata.name}`, unlabel, "json"));
    }
    await until(async () => String(await this.#aggregatedRules()) === this.#aggregated);
  }

  /** Creates objects as the administrator, or merges them into those that exist. Returns the last as stored. */
  create = async (...objects) => {
    let stored: unknown;
    for (const object of objects.flat()) {
      stored = await this.#put(object);
      if (object.kind === "Namespace") await until(() => this.#admin.get(`${pathOf(object)}/serviceaccounts/default`));
    }
    await this.settle();
    return stored;
  };

  /**
   * Waits until the authorizers know every role, binding and pod written so far. A cache takes its kind's changes in
   * order, so it is enough to see a later change take effect. Admission's caches and controllers need `until`.
   */
  settle = async () => {
    const mark = `mark-${++this.#marks}`;
    const writes = [null, "kube-public"].flatMap((namespace) => {
      const marked = role(namespace, MARK, [rule("get", `${namespace ? "near" : "far"}.marks.example`, mark)]);
      return [marked, binding(namespace, MARK, marked, [{ kind: "User", name: mark }])];
    });
    const marker = pod("kube-public", mark, { nodeName: MARK, imagePullSecrets: [{ name: mark }] });
    await Promise.all([...writes, marker].map((object) => this.#put(object)));
    const asked = { verb: "get", namespace: "kube-public", name: mark };
    for (const spec of [
      { user: mark, resourceAttributes: { ...asked, group: "marks.example", resource: "near" } },
      { user: mark, resourceAttributes: { ...asked, group: "marks.example", resource: "far" } },
      { user: `system:node:${MARK}`, groups: ["system:nodes"], resourceAttributes: { ...asked, resource: "secrets" } },
    ])
      await until(async () => (await must(this.#admin.post(SAR, accessReview(spec)))).status.allowed);
  };

  /** What a test performs a step with. It has the names of `scene` in reach.ts, with `settle` and `until` for `idle`. */
  tools() {
    const tls = { ca: this.#space.ca };
    /** Takes a token, or the short name of one of the workspace's users. */
    const as = (token, headers = {}) =>
      new Client(this.#url, tls, { authorization: `Bearer ${token in USERS ? `${token}-token` : token}`, ...headers });
    const kubelet = as("node-a");
    return {
      as,
      admin: this.#admin,
      alice: as("alice"),
      kubelet,
      space: this.#space,
      create: this.create,
      settle: this.settle,
      until,
      withCertificate: (cert, key) => new Client(this.#url, { ...tls, cert, key }),
      /** Asks as node-a for the token of one of its pods. */
      podToken: async (name, audiences = undefined) => {
        const { metadata, spec } = await must(this.#admin.get(`${SHOP}/pods/${name}`));
        const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid: metadata.uid };
        const path = `${SHOP}/serviceaccounts/${spec.serviceAccountName}/token`;
        return kubelet.post(path, tokenRequest({ boundObjectRef, audiences }));
      },
      prizeWith: async ({ body }) => (await as(body.status.token).get(PRIZE)).code,
    };
  }

  async #put(object) {
    const created = await this.#admin.post(collectionOf(object), object);
    return must(created.code === 409 ? this.#admin.patch(pathOf(object), object) : created);
  }

  async #stored() {
    const lists = CLEARED.map(async ({ prefix, plural }) =>
      (await must(this.#admin.get(`${prefix}/${plural}`))).items.map(({ metadata }) => ({ metadata, prefix, plural })),
    );
    return (await Promise.all(lists)).flat();
  }

  /** Those of `admin`, `edit` and `view`, which a controller keeps, each in a fixed order. */
  #aggregatedRules() {
    const read = async (name) => (await must(this.#admin.get(pathOf(role(null, name))))).rules ?? [];
    return Promise.all(
      ["admin", "edit", "view"].map(async (name) => String((await read(name)).map((r) => JSON.stringify(r)).sort())),
    );
  }
}
