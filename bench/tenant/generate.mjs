// Makes a load from a seed: a shape of object, a size, a verb, the forms of body and answer, concurrency and watchers.
import { createHash } from "node:crypto";
import { random } from "../../test/parity/lib/objects.mjs";
import { range } from "../lists.mjs";
import { hasProtobuf } from "./protobuf.mjs";
import * as request from "./requests.mjs";
import { configMap, inOtherVersion, maxKilobytes, ownedBy, partsIn, SHAPES } from "./shapes.mjs";

const KILOBYTES = [1, 4, 15, 30, 60, 250, 700, 1400];
/** About how much one load stores or sends, which keeps it to some seconds. */
const BUDGET_KILOBYTES = 4000;
const MAX_OBJECTS = 1500;
const OWNER = configMap("owner");

const each = (make) => (plan) => range(plan.count, (i) => make(plan, plan.object(i), i));
const onOne = (make) => (plan) => range(plan.count, (i) => make(plan, plan.like, i));
const listing = (query) => (plan) => range(plan.width, () => request.list(plan.like, query, plan.answer));
const applyForm = ({ body }) => (body === "protobuf" ? "json" : body);
const operations = (count, round) => [
  { op: "add", path: "/metadata/annotations", value: {} },
  ...range(count, (i) => ({ op: "add", path: `/metadata/annotations/a${i}`, value: `${round}` })),
];

/** `stored` is how many objects a verb needs beforehand. It gives `requests`, or the query of `watches` to open. */
export const VERBS = {
  create: { stored: "none", requests: each(({ body }, object) => request.create(object, body)) },
  "dry run": { stored: "none", requests: each(({ body }, object) => request.create(object, body, "dryRun=All")) },
  update: {
    stored: "all",
    requests: (plan) => range(plan.count, (i) => request.update(plan.replacement(i), plan.body)),
  },
  apply: { stored: "none", requests: each((plan, object) => request.apply(object, "tenant", applyForm(plan))) },
  "apply by many": {
    stored: "one",
    requests: onOne((plan, object, i) => request.apply(object, `manager-${i % 20}`, applyForm(plan))),
  },
  "small patches of one": { stored: "one", requests: onOne((_, object, i) => request.touch(object, i)) },
  "small patches of each": { stored: "all", requests: each((_, object, i) => request.touch(object, i)) },
  "whole patch": {
    stored: "all",
    requests: each(({ custom }, object) => request.patch(object, object, custom ? "merge" : "strategic-merge")),
  },
  "JSON patch": {
    stored: "all",
    requests: each(({ kilobytes }, object, i) =>
      request.patch(object, operations(Math.min(9999, kilobytes * 15), i), "json"),
    ),
  },
  get: { stored: "one", requests: (plan) => range(plan.width, () => request.get(plan.like, plan.answer)) },
  list: { stored: "all", requests: listing("") },
  "list a page": { stored: "all", requests: listing("limit=500") },
  "list by label": { stored: "all", requests: listing("labelSelector=!absent") },
  "list by field": { stored: "all", requests: listing("fieldSelector=metadata.name!%3Do0") },
  "watch from the start": { stored: "all", watches: () => "" },
  "watch from history": { stored: "all", watches: (version) => `resourceVersion=${version}` },
  delete: { stored: "all", requests: each((_, object) => request.remove(object)) },
  // The selector spares the binding and the role that the tenant's access comes from.
  "delete the collection": {
    stored: "all",
    requests: ({ like }) => request.removeAll(like, "fieldSelector=metadata.name!%3Dadmin,metadata.name!%3Dwidgets"),
  },
  "delete the owner": {
    stored: "all",
    owned: true,
    requests: ({ policy }) => request.remove(OWNER, `propagationPolicy=${policy}`),
  },
};

/** What a seed stands for, as plain data. */
export function choicesOf(seed) {
  // Neighbouring seeds would otherwise begin with the same choices.
  const { one } = random(createHash("sha256").update(String(seed)).digest().readUInt32BE());
  const shape = one(Object.keys(SHAPES));
  const sample = SHAPES[shape]("o0", 1);
  const kilobytes = Math.min(one(KILOBYTES), maxKilobytes(shape));
  const forms = Object.keys(request.ANSWER_FORMS);
  return {
    shape,
    kilobytes,
    count: Math.min(MAX_OBJECTS, Math.ceil(BUDGET_KILOBYTES / kilobytes)),
    verb: one(Object.keys(VERBS)),
    body: one(["json", "json", "yaml", hasProtobuf(sample) ? "protobuf" : "json"]),
    answer: one(forms),
    otherVersion: one([false, sample.kind === "Widget"]),
    policy: one(["Background", "Foreground", "Orphan"]),
    width: one([1, 4, 16, 64, 190]),
    watchers: one([0, 0, 0, 5, 50, 500]),
    events: one(forms.filter((form) => form !== "yaml")),
    watchersRead: one([true, true, false]),
  };
}

export const describe = (c) =>
  `${c.verb}, ${c.width} at once; ${c.count} × ${c.kilobytes} KB of ${c.shape}${c.otherVersion ? " in v2" : ""}; ` +
  `${c.body} in, ${c.answer} out` +
  (c.watchers > 0 ? `; ${c.watchers} watchers of ${c.events}${c.watchersRead ? "" : " that never read"}` : "");

export function loadOf(choices) {
  const { shape, kilobytes, count, width, watchers, events, watchersRead } = choices;
  const verb = VERBS[choices.verb];
  const parts = partsIn(shape, kilobytes);
  const versions = new Map();
  const object = (i) => {
    const made = SHAPES[shape](`o${i}`, parts);
    return choices.otherVersion ? inOtherVersion(made) : made;
  };
  const like = object(0);
  const custom = like.kind === "Widget";
  const replacement = (i) => {
    const { metadata, ...rest } = object(i);
    const version = custom && { resourceVersion: versions.get(metadata.name) };
    return { ...rest, metadata: { ...metadata, ...version, labels: { ...metadata.labels, replaced: "yes" } } };
  };
  const currentVersion = async (tenant) => (await tenant.ask(request.list(like, "limit=1"))).metadata.resourceVersion;

  async function prepare(tenant) {
    const version = await currentVersion(tenant);
    const owner = verb.owned && (await tenant.ask(request.create(OWNER)));
    const creation = (i) => request.create(owner ? ownedBy(object(i), owner) : object(i));
    await tenant.send(range({ none: 0, one: 1, all: count }[verb.stored], creation), 8);
    if (custom && choices.verb === "update") {
      const { items } = await tenant.ask(request.list(like, "", "metadata"));
      for (const { metadata } of items) versions.set(metadata.name, metadata.resourceVersion);
    }
    const fromNow = request.watch(like, `resourceVersion=${await currentVersion(tenant)}`, events);
    await tenant.open(watchers, fromNow, { read: watchersRead });
    return { version, requests: verb.requests?.({ ...choices, object, replacement, like, custom }) };
  }

  const work = (tenant, { version, requests }) =>
    requests
      ? tenant.send(requests, width)
      : tenant.open(width, request.watch(like, verb.watches(version), events), { read: watchersRead });
  return { prepare, work };
}
