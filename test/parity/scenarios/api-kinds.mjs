// The plain facts of each built-in kind: names, finalizers, generations, and what an update and a delete do.
import { namespace } from "../lib/objects.mjs";
import { collectionOf, KINDS, pathOf, smallest } from "./support/kinds.mjs";

export default async function (t) {
  const { admin } = t;
  await t.create(namespace("shop"));
  for (const kind of KINDS) {
    const item = smallest(kind, "one");
    const accepts = async (metadata) =>
      (await admin.post(`${collectionOf(item)}?dryRun=All`, smallest(kind, "try", { metadata }))).code === 201;
    const names = [];
    for (const name of ["a.b", "1a", "A", "a:b"]) if (await accepts({ name })) names.push(name);
    const bareFinalizer = await accepts({ finalizers: ["bare"] });
    const putOfMissing = (await admin.put(`${pathOf(item)}?dryRun=All`, item)).code;
    const stored = await t.must(admin.post(collectionOf(item), item));
    const unversioned = { ...stored, metadata: { ...stored.metadata, resourceVersion: undefined } };
    const putWithoutVersion = (await admin.put(pathOf(item), unversioned)).code;
    const viaStatus = await admin.patch(`${pathOf(item)}/status`, { metadata: { labels: { new: "x" } } });
    await t.see(kind, {
      names,
      bareFinalizer,
      putOfMissing,
      putWithoutVersion,
      generation: stored.metadata.generation ?? null,
      statusTakesLabels: viaStatus.code === 200 ? viaStatus.body.metadata.labels?.new === "x" : viaStatus.code,
      deleteReturns: (await t.must(admin.delete(`${pathOf(item)}?propagationPolicy=Background`))).kind,
    });
  }
}
