import { range } from "../../lists.mjs";
import { get, list } from "../requests.mjs";
import { configMap, SHAPES } from "../shapes.mjs";
import { atOnce, dense, large, MAPS, storing } from "./steps.mjs";

const longSelector = (round) => `labelSelector=${range(80_000, (i) => `!k${round}-${i}`)}`;

export const READ_LOADS = {
  "lists-at-once": { prepare: storing(100, large), work: atOnce(50, () => list(MAPS, "limit=500", "table")) },
  "no-match": { prepare: storing(300, large), work: atOnce(1, () => list(MAPS, "labelSelector=a%3Db&limit=500")) },
  "yaml-lists": { prepare: storing(4, dense), work: atOnce(3, () => list(MAPS, "", "yaml")) },
  "pretty-gets": { prepare: storing(1, dense), work: atOnce(30, () => get(configMap("o0"), "pretty")) },
  "large-selectors": {
    prepare: storing(500, configMap, 16),
    work: atOnce(3, (i) => list(MAPS, longSelector(i))),
  },
  "dense-accept": { work: atOnce(200, () => ({ ...list(MAPS), accept: `*/*${",".repeat(60_000)}` })) },
  "dense-queries": { work: atOnce(16, () => list(MAPS, `a=${"%20".repeat(30)}&`.repeat(9000))) },
  "many-labels": {
    prepare: storing(80, (name) => SHAPES.labels(name, 2000)),
    work: atOnce(20, () => list(MAPS, "labelSelector=k1", "metadata")),
  },
  "unread-lists": {
    prepare: storing(60, large),
    work: (tenant) => tenant.open(150, list(MAPS), { read: false }),
  },
};
