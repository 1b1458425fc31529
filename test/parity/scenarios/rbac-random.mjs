// Seeded random roles and bindings, changed over several rounds, with random questions and escalation attempts.
import { binding, namespace, random, role } from "../lib/objects.mjs";
import { account, ask, grant, group, RBAC, rule, user } from "./support/access.mjs";

const SPACES = ["n1", "n2", "n3"];
const VERBS = ["get", "list", "create", "delete"];
const GROUPS = ["", "apps"];
const RESOURCES = ["pods", "secrets", "pods/log", "sets", "sets/scale"];
const PEOPLE = { u1: ["g1"], u2: ["g1", "g2"], u3: ["g3"], u4: [] };
const ASKERS = [
  ...Object.entries(PEOPLE).map(([name, groups]) => ({ user: name, groups })),
  ...SPACES.slice(0, 2).map((ns) => ({ user: `system:serviceaccount:${ns}:bot` })),
];
export const users = Object.fromEntries(
  Object.entries(PEOPLE).map(([name, groups]) => [name, [name, [...groups, "authors"]]]),
);

export default async function (t) {
  const { next, one, some } = random(20240611);
  const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  const orStar = (list, most) => (next() < 0.15 ? ["*"] : some(list, most));
  const ruleText = (ns, most) => {
    if (!ns && next() < 0.15) return `${orStar(["get", "post"], most)} ${some(["/a", "/a/*", "/a/b", "/b*"], most)}`;
    return `${orStar(VERBS, most)} ${orStar(GROUPS, most)}:${orStar([...RESOURCES, "*/scale", "pods/*"], most)}${next() < 0.25 ? ` named ${some(["x", "y"], 2)}` : ""}`;
  };
  const makeRole = (ns, name) =>
    role(
      ns,
      name,
      times(1 + Math.floor(next() * 3), () => rule(ruleText(ns, 3))),
    );
  const subject = (ns) =>
    one([
      user(one(Object.keys(PEOPLE))),
      group(one(["g1", "g2", "g3"])),
      account(ns && next() < 0.5 ? undefined : one(SPACES), "bot"),
    ]);
  const makeBinding = (ns, name) => {
    const target = ns && next() < 0.5 ? role(ns, `r${one([0, 1, 2])}`) : role(null, `r${one([0, 1, 2, 3, 4, 5])}`);
    return binding(
      ns,
      name,
      target,
      times(1 + Math.floor(next() * 2), () => subject(ns)),
    );
  };
  const questionText = () => {
    if (next() < 0.1) return `${one(["get", "post"])} ${one(["/a", "/a/b", "/a/c", "/b", "/bc", "/c"])}`;
    return `${one(VERBS)} ${one(GROUPS)}:${one(RESOURCES)}${one(["", " named x", " named y", " named z"])}${next() < 0.85 ? ` in ${one(SPACES)}` : ""}`.replace(
      " :",
      " ",
    );
  };

  const slots = [
    ...times(6, (i) => () => makeRole(null, `r${i}`)),
    ...times(5, (i) => () => makeBinding(null, `b${i}`)),
    ...SPACES.flatMap((ns) => [
      ...times(3, (i) => () => makeRole(ns, `r${i}`)),
      ...times(6, (i) => () => makeBinding(ns, `b${i}`)),
    ]),
  ].map((make) => ({ make }));
  await t.create(SPACES.map(namespace), grant(null, "authors", group("authors"), `create ${RBAC}:*`));

  for (let round = 1; round <= 5; round++) {
    for (const slot of slots.filter(() => round === 1 || next() < 0.4)) {
      const [before, after] = [slot.stored, round > 1 && next() < 0.15 ? undefined : slot.make()];
      const replaceable = before && after && JSON.stringify(before.roleRef) === JSON.stringify(after.roleRef);
      if (before && !replaceable) await t.must(t.admin.delete(t.path(before)));
      if (after)
        await t.must(replaceable ? t.admin.put(t.path(after), after) : t.admin.post(t.collection(after), after));
      slot.stored = after;
    }
    await t.settle(400);
    for (let i = 0; i < 160; i++) {
      const who = one(ASKERS);
      await ask(t, `${round}.${i} ${who.user}`, who, questionText());
    }
    for (let i = 0; i < 20; i++) {
      const [who, ns] = [one(Object.keys(PEOPLE)), one([null, ...SPACES, ...SPACES])];
      const text = next() < 0.6 ? ruleText(ns, 1) : undefined;
      const body = text ? role(ns, "attempt", [rule(text)]) : makeBinding(ns, "attempt");
      const what = text ? `writes [${text}]` : `binds ${body.roleRef.kind} ${body.roleRef.name}`;
      await t.see(
        `${round}.${i} ${who} ${what} in ${ns ?? "the cluster"}`,
        t.as(who).post(`${t.collection(body)}?dryRun=All`, body),
      );
    }
  }
}
