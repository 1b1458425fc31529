// Steps that many loads share. Each takes the tenant.
import { range } from "../../lists.mjs";
import { create } from "../requests.mjs";
import { configMap, SHAPES } from "../shapes.mjs";

export const MAPS = configMap("any");
export const dense = (name = "dense") => SHAPES.keys(name, 40_000);
export const large = (name) => SHAPES.text(name, 1e6);

/** Sends what `make` gives for each number up to `count`, `width` at a time. */
export const sending = (count, width, make) => (tenant) => tenant.send(range(count, make), width);
export const atOnce = (count, make) => sending(count, count, make);
export const storing = (count, make, width = 2) => sending(count, width, (i) => create(make(`o${i}`)));
