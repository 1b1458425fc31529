// The library's `decide`, with no server.
import { Population } from "../cluster/population.mjs";
import { range } from "../lists.mjs";

export async function decisions(_contender, options) {
  const { loadEngine } = await import("kubevouch");
  const population = new Population(options);
  const pods = range(population.pods, (i) => population.pod(i));
  const objects = [...population.groundwork().flat(), ...pods, ...range(population.bindings, population.binding)];
  const engine = await loadEngine({ objects });
  return {
    "in process: RBAC decisions/s": rate(engine, population.userReviews({ bound: true }), options.seconds),
    "in process: node decisions/s": rate(engine, population.nodeReviews(), options.seconds),
  };
}

function rate(engine, reviews, seconds) {
  const cases = reviews.map(({ body: { spec }, right }) => ({
    question: { user: spec.user, groups: spec.groups, ...spec.resourceAttributes },
    allowed: right({ status: { allowed: true } }),
  }));
  const decideAll = () => {
    for (const { question, allowed } of cases)
      if (engine.decide(question) !== allowed) throw new Error(`wrong answer to ${JSON.stringify(question)}`);
  };
  decideAll();
  const began = performance.now();
  let decided = 0;
  for (; performance.now() - began < seconds * 1000; decided += cases.length) decideAll();
  return (decided / (performance.now() - began)) * 1000;
}
