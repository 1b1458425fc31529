// The Common Expression Language (CEL), with Kubernetes' libraries. Import this lazily: it loads the parser.
// Upstream: k8s.io/apiserver/pkg/cel/environment/base.go.
export { Budget } from "./budget.ts";
export { CelCompileError, CelCostError, CelError, CelUnknown } from "./errors.ts";
export { openList, openMap } from "./json-values.ts";
export { AUTHORIZER_VARIABLES, type AuthorizerDecision, authorizerBindings } from "./library/authorizer.ts";
export { type Bindings, compile, type Program, withVariables } from "./program.ts";
export { type CelType, types } from "./types.ts";
export { UNKNOWN } from "./unknowns.ts";
