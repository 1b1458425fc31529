import { range } from "../../lists.mjs";
import { create, list, touch, watch } from "../requests.mjs";
import { configMap } from "../shapes.mjs";
import { atOnce, dense, large, MAPS, sending, storing } from "./steps.mjs";

const INITIAL_EVENTS = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";

export const WATCH_LOADS = {
  "1000-watchers": {
    prepare: (tenant) => tenant.open(1000, watch(MAPS)),
    work: atOnce(1, () => create(large("one"))),
  },
  "initial-events": {
    prepare: storing(40, large),
    work: (tenant) => tenant.open(30, watch(MAPS, INITIAL_EVENTS)),
  },
  "resumed-watches": {
    async prepare(tenant) {
      const { metadata } = await tenant.ask(list(MAPS));
      await tenant.send([create(dense()), ...range(6, (i) => touch(configMap("dense"), i))]);
      return metadata.resourceVersion;
    },
    work: (tenant, version) => tenant.open(30, watch(MAPS, `resourceVersion=${version}&labelSelector=round`)),
  },
  "unread-watches": {
    prepare: (tenant) => tenant.open(300, watch(MAPS), { read: false }),
    work: storing(20, large),
  },
  "selective-watchers": {
    async prepare(tenant) {
      const selector = range(500, (i) => `!k${i}`);
      await tenant.open(2000, watch(MAPS, `labelSelector=${selector},wanted`));
    },
    work: sending(500, 100, (i) => create(configMap(`o${i}`, { metadata: { labels: { app: `a${i}` } } }))),
  },
};
