import { apply, create, list, touch, watch } from "../requests.mjs";
import { inOtherVersion, SHAPES, widget } from "../shapes.mjs";
import { atOnce, sending, storing } from "./steps.mjs";

const WIDGETS = widget("any");
const settings = (name) => SHAPES.widgetSettings(name, 40_000);

export const CUSTOM_LOADS = {
  "crd-dense": { work: atOnce(4, (i) => create(SHAPES.widgetEmpties(`o${i}`, 400_000))) },
  "crd-rules": { work: atOnce(4, (i) => apply(SHAPES.widgetPorts(`o${i}`, 15_000), "tenant")) },
  "crd-other-version": { prepare: storing(6, settings), work: atOnce(8, () => list(inOtherVersion(WIDGETS))) },
  "crd-tables": {
    prepare: storing(6, (name) => SHAPES.widgetPorts(name, 15_000)),
    work: atOnce(10, () => list(WIDGETS, "fieldSelector=spec.colour!%3Dred", "table")),
  },
  "crd-watchers": {
    async prepare(tenant) {
      for (const form of ["json", "table", "metadata"]) await tenant.open(30, watch(inOtherVersion(WIDGETS), "", form));
    },
    async work(tenant) {
      await tenant.send(create(settings("dense")));
      await sending(2, 1, (i) => touch(widget("dense"), i))(tenant);
    },
  },
};
