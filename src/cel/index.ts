// The Common Expression Language (CEL), with Kubernetes' libraries. Import this lazily: it loads the parser.
// Upstream: k8s.io/apiserver/pkg/cel/environment/base.go.
// Only the parser is a library. Its evaluator cannot charge for a step and its `matches` backtracks, and @bufbuild/cel
// does not parse optional syntax. A new function needs an overload in library/ that pays before it works, upstream's
// price in estimate/prices.ts, and a line in the scenario admission-policy-cel-more.
export { Budget } from "./budget.ts";
export { CelCompileError, CelCostError, CelError, CelUnknown } from "./errors.ts";
export { openList, openMap } from "./json-values.ts";
export { AUTHORIZER_VARIABLES, type AuthorizerDecision, authorizerBindings } from "./library/authorizer.ts";
export { type Bindings, compile, type Program, withVariables } from "./program.ts";
export { type CelType, types } from "./types.ts";
export { UNKNOWN } from "./unknowns.ts";
