// Makes the cases. Each follows from the seed, its kind and its number alone, so a run of one kind repeats a full run's.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { random as seeded } from "../../lib/objects.mjs";
import { isPlainObject, Mutator } from "./mutator.mjs";

export const KINDS = {
  Pod: { apiVersion: "v1", weight: 25 },
  PodTemplate: { apiVersion: "v1", weight: 2 },
  ReplicationController: { apiVersion: "v1", weight: 3 },
  Service: { apiVersion: "v1", weight: 12 },
  Deployment: { apiVersion: "apps/v1", weight: 12 },
  ReplicaSet: { apiVersion: "apps/v1", weight: 3 },
  DaemonSet: { apiVersion: "apps/v1", weight: 5 },
  StatefulSet: { apiVersion: "apps/v1", weight: 7 },
  Job: { apiVersion: "batch/v1", weight: 10 },
  CronJob: { apiVersion: "batch/v1", weight: 7 },
  Ingress: { apiVersion: "networking.k8s.io/v1", weight: 5 },
  IngressClass: { apiVersion: "networking.k8s.io/v1", weight: 1 },
  NetworkPolicy: { apiVersion: "networking.k8s.io/v1", weight: 5 },
  PodDisruptionBudget: { apiVersion: "policy/v1", weight: 3 },
};

const SHARE_OF_UPDATES = 0.3;
const SHARE_OF_STATUS_UPDATES = 0.06;

export class Cases {
  #seeds;
  #seed;
  #mutator;

  constructor(seeds, seed) {
    this.#seeds = seeds;
    this.#seed = seed;
    this.#mutator = new Mutator(seeds.written);
  }

  /** Returns an object to create and, for an update, a merge patch. `changes` tells what was done to the seed. */
  make(kind, number) {
    const id = `${kind} ${number}`;
    const random = seeded(createHash("sha256").update(`${this.#seed} ${id}`).digest().readUInt32BE());
    const { status, ...object } = structuredClone(this.#pickSeed(kind, random));
    const mutate = (target, within) =>
      Array.from({ length: random.one([1, 1, 1, 1, 2, 2, 3]) }, () => this.#mutator.mutate(target, random, within));
    const roll = random.next();
    if (roll >= SHARE_OF_UPDATES + SHARE_OF_STATUS_UPDATES) return { id, object, changes: mutate(object, isNotStatus) };

    object.metadata.name = `sample-${number}`;
    const before = random.next() < 0.25 ? [`before: ${this.#mutator.mutate(object, random, isContent)}`] : [];
    const subresource = roll < SHARE_OF_STATUS_UPDATES && status ? "status" : undefined;
    const updated = structuredClone(subresource ? { ...object, status } : object);
    const changes = [...before, ...mutate(updated, subresource ? isStatus : isNotStatus)];
    return { id, object, patch: mergePatch(object, updated), subresource, changes };
  }

  #pickSeed(kind, random) {
    const [written, made] = [this.#seeds.written, this.#seeds.made].map((all) =>
      all.filter((each) => each.kind === kind),
    );
    return random.one(made.length > 0 && (written.length === 0 || random.next() < 0.3) ? made : written);
  }
}

const isStatus = (path) => path[0] === "status" && path.length > 1;
const isNotStatus = (path) => path[0] !== "status";
const isContent = (path) => path[0] !== "status" && path[0] !== "metadata";

function mergePatch(old, updated) {
  if (!isPlainObject(old) || !isPlainObject(updated)) return updated ?? null;
  const changed = Object.keys({ ...old, ...updated }).filter((key) => !isDeepStrictEqual(old[key], updated[key]));
  return Object.fromEntries(changed.map((key) => [key, mergePatch(old[key], updated[key])]));
}
