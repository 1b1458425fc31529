// A round's questions: reviews aimed at a grant, their neighbours, and dry-run writes.
import { accessReview, SAR } from "../lib/objects.mjs";
import { rbacReview } from "./rbac.mjs";
import { nodeReview, randomFieldSelector } from "./ties.mjs";
import { API_GROUPS, GROUPS, NAMES, NODES, PATHS, RESOURCES, SPACES, SUBRESOURCES, USERS, VERBS } from "./words.mjs";
import { escalationWrite, nodeWrite } from "./writes.mjs";

const WRITE_CHANCE = 0.12;
const OTHERS = {
  verb: VERBS,
  group: API_GROUPS,
  version: ["v1", "v2"],
  resource: RESOURCES.map(({ resource }) => resource),
  subresource: [...SUBRESOURCES, ""],
  namespace: [...SPACES, "", "kube-node-lease", "kube-system"],
  name: [...NAMES, ...NODES, ""],
  path: PATHS,
};

const misspelt = ({ one }, word = "") =>
  one(["", "*", word.toUpperCase(), `${word} `, `${word}/`, `/${word}`, `${word}:`, word.slice(0, -1), "__proto__"]);

function otherIdentity(dice, { user, groups }) {
  const { one, some } = dice;
  const [node, space] = [one(NODES), one(SPACES)];
  const odd = ["system:node:", `system:nodes:${node}`, node, "system:anonymous", `system:serviceaccount:${space}`];
  const known = [
    "system:nodes",
    "system:authenticated",
    "system:unauthenticated",
    "system:masters",
    "system:serviceaccounts",
  ];
  return one([
    { user: one([...USERS, `system:serviceaccount:${space}:${one(NAMES)}`]) },
    { user: `system:node:${node}` },
    { user: one([misspelt(dice, user), one(odd)]) },
    { groups: groups.map((group) => misspelt(dice, group)) },
    { groups: one([[], some([...GROUPS, ...known], 2)]) },
  ]);
}

function otherAttribute(dice, attributes) {
  const { next, one, maybe } = dice;
  const { resource, subresource, path } = attributes;
  if (subresource && next() < 0.2) return { resource: `${resource}/${subresource}`, subresource: "" };
  if (path === undefined && next() < 0.08) {
    const labelSelector = { rawSelector: `spec.nodeName=${one(NODES)}` };
    return one([{ fieldSelector: randomFieldSelector(dice, one(NODES)) }, { fieldSelector: undefined, labelSelector }]);
  }
  const field = path === undefined ? one(Object.keys(OTHERS).filter((key) => key !== "path")) : one(["verb", "path"]);
  return { [field]: maybe(0.3, misspelt(dice, attributes[field])) ?? one(OTHERS[field]) };
}

/** The same review with one thing changed. */
function neighbour(dice, spec) {
  if (dice.next() < 0.25) return { ...spec, ...otherIdentity(dice, spec) };
  const block = spec.resourceAttributes ? "resourceAttributes" : "nonResourceAttributes";
  return { ...spec, [block]: { ...spec[block], ...otherAttribute(dice, spec[block]) } };
}

function family(dice, objects) {
  if (dice.next() < WRITE_CHANCE) {
    const [topic, make] = dice.one([
      ["escalation writes", escalationWrite],
      ["node writes", nodeWrite],
    ]);
    const { path, ...write } = make(dice, objects);
    return [{ topic, request: { ...write, path: `${path}?dryRun=All` } }];
  }
  const [topic, aim] = dice.one([
    ["RBAC reviews", rbacReview],
    ["node reviews", nodeReview],
  ]);
  const review = (spec, near) => ({ topic, near, request: { method: "POST", path: SAR, body: accessReview(spec) } });
  const spec = aim(dice, objects);
  const aimed = review(spec);
  return [aimed, review(neighbour(dice, spec), aimed), review(neighbour(dice, spec), aimed)];
}

/** Each is { topic, request, near }, where `near` is the question from which it differs in one thing. */
export function randomQuestions(dice, objects, count) {
  const questions = [];
  while (questions.length < count) questions.push(...family(dice, objects));
  return questions.slice(0, count);
}
