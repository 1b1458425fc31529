// Which changes to the account, pod, secret or node end a token, and which leave it good.
import { namespace, node, pod, secret, serviceAccount } from "../lib/objects.mjs";
import { gone, issue, ref, requestToken, seeName, seeReview } from "./support/credentials.mjs";

export default async function (t) {
  const remove = (item, gracePeriodSeconds = 0) => t.must(t.admin.delete(t.path(item), { gracePeriodSeconds }));
  const patch = (item, body) => t.must(t.admin.patch(t.path(item), body));
  const changes = {
    relabelled: (item) => patch(item, { metadata: { labels: { a: "b" } } }),
    deleted: remove,
    recreated: (item) => remove(item).then(() => t.must(t.admin.post(t.collection(item), item))),
    "just deleted but held by a finalizer": (item) =>
      patch(item, { metadata: { finalizers: ["example.com/hold"] } }).then(() => remove(item)),
  };
  // [what the token is bound to, what changes, the name of the change, the change]
  const cases = [
    ...[
      [null, "account"],
      ["pod", "pod"],
      ["secret", "secret"],
      ["node", "node"],
    ].flatMap((pair) => Object.entries(changes).map((change) => [...pair, ...change])),
    ...[
      ["pod", "account"],
      ["secret", "account"],
      ["node", "account"],
      ["pod", "node"],
      [null, "pod"],
    ].map((pair) => [...pair, "deleted", changes.deleted]),
    ["pod", "node", "recreated", changes.recreated],
    ["pod", "pod", "in its grace period", (item) => remove(item, 300)],
    [
      "pod",
      "pod",
      "finished",
      (item) => t.must(t.admin.patch(`${t.path(item)}/status`, { status: { phase: "Succeeded" } })),
    ],
    ["secret", "secret", "given new data", (item) => patch(item, { stringData: { a: "b" } })],
  ];

  const made = [];
  for (const [index, [bound, target, how, change]] of cases.entries()) {
    const id = `case-${index}`;
    const world = {
      account: serviceAccount("default", id),
      node: node(id),
      secret: secret("default", id),
      pod: pod("default", id, { serviceAccountName: id, nodeName: id }),
    };
    await t.create(Object.values(world));
    const spec = { boundObjectRef: bound && ref(world[bound]) };
    const token = await issue(t, world.account, spec);
    made.push({
      name: `bound to ${bound ?? "nothing"}, ${target} ${how}`,
      token,
      again: () => requestToken(t, world.account, spec),
      apply: () => change(world[target]),
    });
  }
  const doomed = namespace("doomed");
  await t.create(doomed);
  const doomedToken = await issue(t, serviceAccount("doomed", "default"));

  const before = [];
  for (const token of [doomedToken, ...made.map((one) => one.token)])
    before.push((await t.bearer(token).get("/api")).code);
  await t.see("every token works at first", [...new Set(before)]);
  await remove(doomed);
  for (const { apply } of made) await apply();
  await t.settle(11_000);

  for (const { name, token, again } of made) {
    await seeReview(t, `${name}: review`, token);
    await t.see(`${name}: request`, t.bearer(token).get("/api"));
    if (!name.endsWith("relabelled")) await t.see(`${name}: a new token`, again());
  }
  await gone(t, serviceAccount("doomed", "default"));
  await seeName(t, "namespace deleted", t.bearer(doomedToken));
}
