// The strategy of RuntimeClasses.
// Upstream: k8s.io/kubernetes/pkg/registry/node/runtimeclass.
import type { Strategy } from "../../registry/strategy.ts";
import { immutableFields } from "../checks.ts";

export const runtimeClassStrategy: Strategy = { validate: immutableFields("handler") };
