import type { Strategy } from "../../registry/strategy.ts";
import { fixed } from "../checks.ts";

export const runtimeClassStrategy: Strategy = { validate: fixed("handler") };
