// One of the two servers under comparison.
import { binding, namespace, node, object, role, SAR, serviceAccount, verdict } from "../lib/objects.mjs";
import { creation, pathOf } from "./cluster.mjs";
import { claim, DRIVER } from "./ties.mjs";
import { ACCOUNTS, NAMES, NODES, RBAC, SPACES } from "./words.mjs";
import { AUTHORS } from "./writes.mjs";

const AT_ONCE = 16;
const author = role(null, AUTHORS, [{ verbs: ["create", "patch"], apiGroups: [RBAC], resources: ["*"] }]);
/** What every cluster has. The last node has no Node object, and the last names no claim. */
const FIXTURES = [
  ...SPACES.flatMap((ns) => [
    namespace(ns),
    ...ACCOUNTS.map((name) => serviceAccount(ns, name)),
    ...NAMES.slice(0, -2).map((name) => claim(ns, name)),
  ]),
  ...NODES.slice(0, -1).map((name) => node(name)),
  object("storage.k8s.io/v1", "CSIDriver", DRIVER, undefined, { spec: { tokenRequests: [{ audience: "cloud" }] } }),
  author,
  binding(null, AUTHORS, author, [{ kind: "Group", name: AUTHORS }]),
];

export class Side {
  #uids = new Map();
  #made = [];

  constructor(server) {
    this.server = server;
  }

  static async on(server) {
    const side = new Side(server);
    for (const fixture of FIXTURES) {
      const { code, detail } = await side.write(creation(fixture));
      // A controller may have been first with a default account.
      if (code >= 300 && code !== 409) throw new Error(`cannot create ${pathOf(fixture)}: ${detail}`);
    }
    side.takeMade();
    return side;
  }

  async write(request) {
    const reply = await this.#send(request);
    if (reply.code === 201 && reply.body.metadata?.uid) {
      this.#uids.set(pathOf(request.body), reply.body.metadata.uid);
      this.#made.push(pathOf(request.body));
    }
    return { code: reply.code, detail: reply.body.message };
  }

  /** The paths of what was created since the last call, fixtures aside. */
  takeMade() {
    return this.#made.splice(0);
  }

  /** `outcome` is what gets compared: a review's verdict, or else the status code. */
  async ask(request) {
    const { code, body } = await this.#send(request);
    if (request.path === SAR && code === 201)
      return { outcome: verdict(body), allowed: body.status.allowed, detail: body.status.reason };
    return { outcome: `${code}`, allowed: code < 300, detail: body.message };
  }

  async askAll(requests) {
    const [answers, pending] = [[], requests.entries()];
    const work = async () => {
      for (const [index, request] of pending) answers[index] = await this.ask(request);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    return answers;
  }

  #send({ as, method, path, body }) {
    const client = this.server.admin.with({
      ...(as && { "impersonate-user": as.user, "impersonate-group": as.groups }),
      ...(method === "PATCH" && { "content-type": "application/merge-patch+json" }),
    });
    const text = JSON.stringify(body)?.replace(/uid:(\/[^"]+)/, (_, owner) => this.#uids.get(owner) ?? "none");
    return client.send(method, path, text);
  }
}
