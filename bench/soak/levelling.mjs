import { percentiles } from "../lists.mjs";

const TOLERATED_SHARE = 0.05;

/**
 * Compares the medians of the middle and the last third of the readings. The first third is left out, since history
 * and caches fill during it. `slack` is growth that is too small to mean anything.
 */
export function levelling(readings, slack) {
  const third = Math.floor(readings.length / 3);
  const middle = percentiles(readings.slice(-2 * third, -third)).p50;
  const last = percentiles(readings.slice(-third)).p50;
  return { middle, last, level: last - middle <= Math.max(slack, middle * TOLERATED_SHARE) };
}
