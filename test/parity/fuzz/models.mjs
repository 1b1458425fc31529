// Upstream of one version, and the two models that the questions make of it: one read live, and one from a file.
import { setTimeout as sleep } from "node:timers/promises";
import { AccessModel } from "../../../dist/analysis/shared/access-model.js";
import { onlyRoot } from "../../../dist/sources/inventory/inventory.js";
import { loadInventories } from "../../../dist/sources/load.js";
import { answerReviews } from "../../../dist/sources/reviews.js";
import { SAR, verdict } from "../lib/objects.mjs";
import { startReference } from "../lib/servers.mjs";
import { minorOf } from "../lib/tools.mjs";
import { catchUp } from "./catch-up.mjs";
import { Cluster, collectionOf, deletion } from "./cluster.mjs";
import { differs } from "./differences.mjs";
import { randomQuestions } from "./questions.mjs";
import { closesCycle, rbacSlots } from "./rbac.mjs";
import { Side } from "./side.mjs";
import { tieSlots } from "./ties.mjs";
import { UPSTREAM, writeUpstream } from "./upstream.mjs";
import { RBAC } from "./words.mjs";

const SECOND_THOUGHTS_MS = [300, 2000];
const KINDS = [
  ...["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"].map((kind) => [`${RBAC}/v1`, kind]),
  ...["ServiceAccount", "Pod", "PersistentVolume", "PersistentVolumeClaim"].map((kind) => ["v1", kind]),
  ["storage.k8s.io/v1", "VolumeAttachment"],
];

export class Models {
  #space;
  #release;
  #upstream;
  /** Older versions do not serve them. */
  #slices;

  constructor(space, release) {
    this.#space = space;
    this.#release = release;
    this.#slices = minorOf(release) >= 34;
  }

  get server() {
    return this.#upstream.server;
  }

  get endpoint() {
    return { server: this.server.url, ca: this.#space.ca, token: () => "admin-token" };
  }

  /** Leaves only the fixtures, and gives a random cluster that has yet to be written. */
  async reset(dice) {
    this.#upstream ??= await Side.on(await startReference(this.#space, { ...UPSTREAM, version: this.#release }));
    await this.#write([...new Set(this.#upstream.takeMade())].map(deletion));
    // Up to 1.32, adding an ephemeral container does not update upstream's node graph. See docs/questions/sources.md.
    const ties = tieSlots(dice, { slices: this.#slices, ephemeralContainers: minorOf(this.#release) >= 33 });
    return new Cluster(dice, [...rbacSlots(dice, { storedRules: true }), ...ties]);
  }

  async stop() {
    await this.#upstream?.server.stop();
  }

  /** Changes a share of the cluster and asks about it. Gives { questions, answers }, or { difference }. */
  async round(dice, cluster, share, count) {
    for (const request of cluster.mutate(share)) {
      const [{ code, detail }] = await this.#write([request]);
      if (code >= 300) throw new Error(`a write that builds the cluster failed: ${request.path}: ${detail}`);
    }
    await catchUp(this.#upstream, { slices: this.#slices });
    // Aiming at what is stored brings in the version's default roles, and what its controller has aggregated.
    const stored = (await this.#list()).filter((each) => each.rules?.length || each.subjects?.length);
    const aimed = [...reviews(dice, stored, Math.floor(count / 3)), ...reviews(dice, cluster.objects, count)];
    const questions = aimed.slice(0, count);
    let outcome = await this.#compare(questions);
    for (const pause of SECOND_THOUGHTS_MS) {
      if (outcome.difference) outcome = await sleep(pause).then(() => this.#compare(questions));
    }
    return outcome;
  }

  async #compare(all) {
    const replies = await this.#upstream.askAll(all.map(({ request }) => request));
    // A review that upstream calls invalid is no question.
    const isValid = (_, index) => replies[index].outcome !== "422";
    const [questions, theirs] = [all.filter(isValid), replies.filter(isValid)];
    const objects = asWritten(await this.#list());
    const file = this.#space.file("objects.json", { apiVersion: "v1", kind: "List", items: objects });
    const sources = {
      "the live cluster": { paths: [], cluster: { endpoint: this.endpoint } },
      "the file": { paths: [file], kubeVersion: `1.${minorOf(this.#release)}` },
    };
    let answers;
    for (const [source, options] of Object.entries(sources)) {
      const ours = await askModel(new AccessModel(onlyRoot(await loadInventories(options))), questions);
      answers = ours.map((answer, index) => ({ ours: answer, theirs: theirs[index] }));
      const index = questions.findIndex(({ request }, at) => differs(request, answers[at]));
      if (index >= 0)
        return { difference: { source, objects, request: questions[index].request, answers: answers[index] } };
    }
    return { questions, answers, roles: objects.filter((each) => each.aggregationRule && each.rules?.length).length };
  }

  #write(requests) {
    return writeUpstream(this.#upstream, requests, { slices: this.#slices });
  }

  async #list() {
    const kinds = [...KINDS, ...(this.#slices ? [["resource.k8s.io/v1", "ResourceSlice"]] : [])];
    const lists = kinds.map(async ([apiVersion, kind]) => {
      const everywhere = collectionOf({ apiVersion, kind, metadata: {} }).replace("/namespaces/default", "");
      const { body } = await this.server.admin.get(everywhere);
      return body.items.map((item) => ({ apiVersion, kind, ...item }));
    });
    return (await Promise.all(lists)).flat();
  }
}

function reviews(dice, objects, count) {
  const all = randomQuestions(dice, objects, count * 2);
  return all.filter(({ request }) => request.path === SAR).slice(0, count);
}

/**
 * Leaves out the default policy and the rules that the controller wrote, so that the model has to supply both. What is
 * stored in a cycle depends on its history, and stays.
 */
function asWritten(objects) {
  const hasCycle = objects.some(closesCycle);
  const isCopy = ({ metadata }) =>
    metadata.managedFields?.some(
      ({ manager, fieldsV1 }) => manager === "clusterrole-aggregation-controller" && fieldsV1?.["f:rules"],
    );
  return objects
    .filter(({ metadata }) => metadata.labels?.["kubernetes.io/bootstrapping"] !== "rbac-defaults")
    .map((each) => (!hasCycle && isCopy(each) ? { ...each, rules: undefined } : each));
}

async function askModel(model, questions) {
  const lines = questions.map(({ request }) => Buffer.from(`${JSON.stringify(request.body)}\n`));
  const answers = [];
  for await (const review of answerReviews(lines, { authorize: (request) => model.decide(request) }, () => {}))
    answers.push({ outcome: verdict(review), allowed: review.status.allowed, detail: review.status.reason });
  return answers;
}
