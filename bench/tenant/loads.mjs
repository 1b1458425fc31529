import { ACCESS_LOADS } from "./loads/access.mjs";
import { CUSTOM_LOADS } from "./loads/custom.mjs";
import { DELETE_LOADS } from "./loads/deletes.mjs";
import { READ_LOADS } from "./loads/reads.mjs";
import { WATCH_LOADS } from "./loads/watches.mjs";
import { WRITE_LOADS } from "./loads/writes.mjs";

export const LOADS = {
  ...WRITE_LOADS,
  ...READ_LOADS,
  ...WATCH_LOADS,
  ...DELETE_LOADS,
  ...ACCESS_LOADS,
  ...CUSTOM_LOADS,
};
