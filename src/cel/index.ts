// The Common Expression Language as Kubernetes speaks it. Import this lazily: it loads the parser.
export { Budget } from "./budget.ts";
export { CelCompileError, CelCostError, CelError } from "./errors.ts";
export { AUTHORIZER_VARIABLES, type AuthorizerAnswer, authorizerBindings } from "./library/authorizer.ts";
export { type Bindings, compile, type Program, withVariables } from "./program.ts";
export { type CelType, types } from "./types.ts";
