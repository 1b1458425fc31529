// Watches: where they start, which events they get, and how they end.
import { namespace, object, pod, secret } from "../lib/objects.mjs";

const query = (parameters) => `?${new URLSearchParams(parameters)}`;
const brief = (events) => events.map(({ type, object }) => `${type} ${object.metadata.name ?? object.kind}`);

// Upstream's watch cache needs a newer etcd than ours for sendInitialEvents. kubevouch accepts the flag and ignores it.
export const prepare = () => ({ flags: { "watch-cache": false } });

export default async function (t) {
  await t.create(namespace("shop"), namespace("live"), pod("shop", "web"));
  const { admin } = t;
  const LIVE = "/api/v1/namespaces/live/secrets";
  const watch = (parameters, path = LIVE) => admin.watch(path + query({ watch: true, ...parameters }));
  const change = (name, patch) => t.must(admin.patch(`${LIVE}/${name}`, patch));
  const seeEvents = async (label, stream, count, pick = brief) =>
    t.see(label, stream.take(count).then(pick).finally(stream.close));
  const sorted = (events) => brief(events).sort();
  await t.create(secret("live", "a", { metadata: { labels: { on: "yes" } } }), secret("live", "b"));
  const { resourceVersion } = (await t.must(admin.get(LIVE))).metadata;

  await seeEvents("watch without a version starts with what exists", await watch({}), 2, sorted);
  await seeEvents("watch from version 0 starts with what exists", await watch({ resourceVersion: 0 }), 2, sorted);
  const [all, labelled] = [await watch({ resourceVersion }), await watch({ resourceVersion, labelSelector: "on=yes" })];
  const [named, everywhere] = [
    await watch({ resourceVersion, fieldSelector: "metadata.name=c" }),
    await watch({ resourceVersion }, "/api/v1/secrets"),
  ];
  await t.create(secret("shop", "elsewhere"));
  await change("b", { metadata: { labels: { on: "yes" } } });
  await change("b", { metadata: { labels: { on: "yes" } } });
  await t.must(admin.post(`${LIVE}?dryRun=All`, secret("live", "dry")));
  await change("a", { metadata: { labels: { on: "no" } } });
  await t.create(secret("live", "c", { metadata: { finalizers: ["example.com/keep"] } }));
  await t.must(admin.delete(`${LIVE}/c`));
  await change("c", { metadata: { finalizers: null } });
  await t.must(admin.delete(`${LIVE}/b`));
  const events = await all.take(6).finally(all.close);
  const versions = events.map(({ object }) => object.metadata.resourceVersion);
  await t.see("events in order, none for a no-op or a dry run", brief(events));
  await t.see(
    "each event has its own, rising version",
    versions.every((version, i) => Number(version) > Number(versions[i - 1] ?? resourceVersion)),
  );
  await t.see("event objects carry their kind", [events[0].object.apiVersion, events[0].object.kind]);
  await seeEvents("entering and leaving a selector", labelled, 3, (seen) =>
    seen.map(({ type, object }) => [type, object.metadata.name, object.metadata.labels.on]),
  );
  await seeEvents("watch of one name", named, 3);
  await seeEvents("watch across namespaces", everywhere, 2);
  await seeEvents("a late watch gets the history", await watch({ resourceVersion }), 6);
  await seeEvents("a watch resumes after an event", await watch({ resourceVersion: versions[3] }), 2);
  await seeEvents("the old watch path", await admin.watch("/api/v1/watch/namespaces/live/secrets"), 1);
  await seeEvents("the old watch path of one object", await admin.watch("/api/v1/watch/namespaces/live/secrets/a"), 1);
  await t.see("watch=true on an object is a get", admin.get(`${LIVE}/a?watch=true`), (body) => body.kind);
  await t.see("watch=false is a list", admin.get(`${LIVE}?watch=false`), (body) => body.kind);

  const mine = await watch({ fieldSelector: "spec.nodeName=node-c" }, "/api/v1/pods");
  await t.must(
    admin.post(
      "/api/v1/namespaces/shop/pods/web/binding",
      object("v1", "Binding", "web", "shop", { target: { name: "node-c" } }),
    ),
  );
  await t.must(admin.delete("/api/v1/namespaces/shop/pods/web"));
  await seeEvents("a pod enters its node's watch when bound", mine, 2);

  const streaming = { sendInitialEvents: true, resourceVersionMatch: "NotOlderThan", allowWatchBookmarks: true };
  const ended = (seen) =>
    seen.map(({ type, object }) => [
      type,
      object.kind,
      object.metadata.annotations ?? null,
      Boolean(object.metadata.resourceVersion),
    ]);
  const stream = await watch(streaming);
  await t.see("sendInitialEvents ends with a bookmark", stream.take(2).then(ended));
  await t.create(secret("live", "d"));
  await seeEvents("after the bookmark come changes", stream, 1);
  await seeEvents(
    "sendInitialEvents with nothing to send",
    await watch({ ...streaming, labelSelector: "none" }),
    1,
    ended,
  );
  await t.see(
    "sendInitialEvents without resourceVersionMatch",
    admin.get(LIVE + query({ watch: true, sendInitialEvents: true })),
  );
  await t.see(
    "resourceVersionMatch on a plain watch",
    admin.get(LIVE + query({ watch: true, resourceVersion, resourceVersionMatch: "NotOlderThan" })),
  );
  await t.see("watch with a bad selector", admin.get(LIVE + query({ watch: true, fieldSelector: "a=b" })));
  await t.see(
    "timeoutSeconds ends the stream",
    admin.get(LIVE + query({ watch: 1, timeoutSeconds: 1 })),
    (_, { raw, headers }) => [headers["content-type"], raw.trim().split("\n").length],
  );
}
