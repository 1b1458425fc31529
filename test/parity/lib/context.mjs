// The `t` that a scenario receives: identities, set-up helpers and observations.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Reply } from "./client.mjs";
import { tool } from "./tools.mjs";

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|ClusterRole|ClusterRoleBinding|VolumeAttachment|CSINode|CSIDriver|StorageClass|RuntimeClass|IngressClass|PriorityClass|ResourceSlice|DeviceClass|CertificateSigningRequest|CustomResourceDefinition|\w+WebhookConfiguration|ValidatingAdmissionPolicy(Binding)?)$/;

export class Context {
  seen = {};
  #upstream;

  constructor(space, server, upstream) {
    Object.assign(this, { space, url: server.url, admin: server.admin });
    this.anonymous = new Client(server.url, { ca: space.ca });
    this.#upstream = upstream;
  }

  /** A user of the token file, by short name. */
  as = (short) => this.bearer(`${short}-token`);
  bearer = (token) => this.anonymous.with({ authorization: `Bearer ${token}` });
  /** A client that presents a certificate, such as one from `space.certificate`. */
  presenting = ({ cert, key }) => new Client(this.url, { ca: this.space.ca, cert, key });

  /** The collection URL of an object, and the object's own. */
  collection({ apiVersion, kind, metadata }) {
    const plural =
      kind === "Endpoints" ? "endpoints" : `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
    const scope = CLUSTER_SCOPED.test(kind) ? "" : `/namespaces/${metadata.namespace ?? "default"}`;
    return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}${scope}/${plural}`;
  }
  path = (object) => `${this.collection(object)}/${object.metadata.name}`;

  /** Awaits a set-up request that has to succeed, and returns its body. */
  async must(pending) {
    const { code, body } = await pending;
    if (code >= 300) throw new Error(`set-up request answered ${code}: ${body.message ?? body}`);
    return body;
  }

  /** Creates objects as the administrator and returns the last one as stored. */
  async create(...objects) {
    let stored;
    for (const object of objects.flat()) {
      stored = await this.must(this.admin.post(this.collection(object), object));
      if (object.kind === "Namespace")
        await this.until(() => this.admin.get(`${this.path(object)}/serviceaccounts/default`));
    }
    await this.settle();
    return stored;
  }

  /** Lets upstream's caches catch up. kubevouch gets no wait: an acknowledged write counts at once. */
  settle = async (ms = 150) => (this.#upstream ? sleep(ms) : undefined);

  /** Polls, for work that a controller does later, until the probe gives a 2xx reply or another truthy value. */
  async until(probe, ms = 20_000) {
    for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(25)) {
      const value = await probe();
      if (value instanceof Reply ? value.code < 300 : value) return value;
    }
    throw new Error(`still waiting after ${ms} ms for ${probe}`);
  }

  /**
   * Records one observation under a unique name and returns what was observed. A reply is compared by its
   * code, its Status reason and what `pick(body, reply)` takes from a 2xx; any other value is compared whole.
   */
  async see(name, pending, pick) {
    if (name in this.seen) throw new Error(`two observations are named "${name}"`);
    const observed = await pending;
    if (!(observed instanceof Reply)) {
      this.seen[name] = { value: observed ?? null };
    } else if (observed.code < 300) {
      this.seen[name] = {
        value: { code: observed.code, ...(pick && { result: pick(observed.body, observed) ?? null }) },
      };
    } else {
      this.seen[name] = {
        value: { code: observed.code, reason: observed.body.reason },
        hint: observed.body.message?.slice(0, 240),
      };
    }
    return observed;
  }

  /** Runs the real kubectl or helm. Resolves to { ok, stdout, stderr }. */
  kubectl = (args, options) => this.#run("kubectl", [`--cache-dir=${this.space.path("cache")}`, ...args], options);
  helm = (args, options) => this.#run("helm", args, options);

  #run(name, args, { as = "admin", token = `${as}-token`, input = "" } = {}) {
    const env = {
      PATH: process.env.PATH,
      HOME: this.space.dir,
      KUBECONFIG: this.space.kubeconfig(this.url, { token }),
    };
    return new Promise((resolve) => {
      const options = { env, cwd: this.space.dir, timeout: 60_000, maxBuffer: 1 << 26 };
      const child = execFile(tool(name), args, options, (error, stdout, stderr) =>
        resolve({ ok: !error, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(input);
    });
  }
}
