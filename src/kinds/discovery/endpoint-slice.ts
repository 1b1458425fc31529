import type { Strategy } from "../../registry/strategy.ts";
import { fixed } from "../checks.ts";
import { filler, TCP_PORT } from "../defaults.ts";

export const endpointSliceStrategy: Strategy = {
  defaults: filler({ ports: { ...TCP_PORT, name: "" } }),
  validate: fixed("addressType"),
};
