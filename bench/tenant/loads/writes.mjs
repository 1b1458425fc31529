import { range } from "../../lists.mjs";
import { apply, create, patch, update } from "../requests.mjs";
import { configMap, keys, SHAPES } from "../shapes.mjs";
import { atOnce, dense, large, sending, storing } from "./steps.mjs";

const FIRST = configMap("o0");
const additions = (round) => range(10_000, (i) => ({ op: "add", path: `/data/n${round}-${i}`, value: "" }));
const variables = (count) => SHAPES.deploymentVariables("o0", count);

function reversedVariables() {
  const { spec } = variables(10_000);
  const [container] = spec.template.spec.containers;
  container["$setElementOrder/env"] = container.env.reverse();
  return { spec };
}

export const WRITE_LOADS = {
  "small-patches": {
    prepare: storing(1, dense),
    work: atOnce(6, (i) => patch(FIRST, { data: { [`y${i}`]: "1" } })),
  },
  "many-managers": {
    work: sending(12, 4, (i) => apply(configMap("o0", { data: keys(8000) }), `manager-${i}`)),
  },
  "json-patches": { prepare: storing(1, dense), work: atOnce(2, (i) => patch(FIRST, additions(i), "json")) },
  "strategic-merge": {
    prepare: storing(1, () => variables(10_000)),
    work: atOnce(1, () => patch(variables(0), reversedVariables(), "strategic-merge")),
  },
  "dense-protobuf": { work: atOnce(4, (i) => create(SHAPES.secretKeys(`o${i}`, 60_000), "protobuf")) },
  "dense-yaml": { work: atOnce(3, (i) => create(dense(`o${i}`), "yaml")) },
  "medium-writes": { work: sending(380, 190, (i) => create(SHAPES.keys(`o${i}`, 1200))) },
  "large-updates": {
    prepare: storing(60, large),
    work: sending(180, 60, (i) => update(SHAPES.text(`o${i % 60}`, 1e6 - i - 1))),
  },
  "dense-pods": { work: atOnce(3, (i) => create(SHAPES.podContainers(`o${i}`, 3000))) },
  "dense-deployments": { work: atOnce(3, (i) => apply(SHAPES.deploymentVariables(`o${i}`, 20_000), "tenant")) },
};
