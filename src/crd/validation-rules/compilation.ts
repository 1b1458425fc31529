// Compiles a schema's validation rules into a tree that leaves out the parts of the schema that have none.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/compilation.go.
import { CelCompileError, type CelType, compile, type Program, types } from "../../cel/index.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import { childSchemasOf } from "../schema/structural.ts";
import type { SchemaBounds, SchemaBoundsIndex } from "./schema-bounds.ts";
import { SchemaTypes } from "./schema-types.ts";

/** A stored CRD can have a rule that does not compile. That rule then rejects every value that it applies to. */
export interface CompiledRule {
  readonly source: SchemaRule;
  readonly check: Program | CelCompileError;
  readonly message: Program | CelCompileError | undefined;
  /** Whether it reads `oldSelf`. */
  readonly isTransition: boolean;
}

export interface RuleNode {
  readonly schema: OpenApiSchema;
  readonly isTyped: boolean;
  readonly rules: readonly CompiledRule[];
  readonly children: ReadonlyMap<OpenApiSchema, RuleNode>;
}

/** With `bounds`, the cost of each expression is estimated too. */
export function compileRules(root: OpenApiSchema, bounds?: SchemaBoundsIndex): RuleNode {
  return compileNode(root, new SchemaTypes(root), bounds);
}

function compileNode(schema: OpenApiSchema, schemaTypes: SchemaTypes, bounds?: SchemaBoundsIndex): RuleNode {
  const self = schemaTypes.of(schema);
  const compiledChildren = Array.from(
    childSchemasOf(schema, ""),
    ([child]) => [child, compileNode(child, schemaTypes, bounds)] as const,
  );
  return {
    schema,
    isTyped: self !== undefined,
    rules: (schema["x-kubernetes-validations"] ?? []).map((rule) =>
      compileRule(rule, self ?? types.dyn, bounds?.of(schema)),
    ),
    children: new Map(compiledChildren.filter(([, { rules, children: below }]) => rules.length + below.size > 0)),
  };
}

function compileRule(source: SchemaRule, self: CelType, bounds: SchemaBounds | undefined): CompiledRule {
  const variables = { self, oldSelf: source.optionalOldSelf ? types.optional(self) : self };
  const tryCompile = (expression: string, result: CelType): Program | CelCompileError => {
    try {
      return compile(expression, { variables, result, bounds });
    } catch (thrown) {
      if (thrown instanceof CelCompileError) return thrown;
      throw thrown;
    }
  };
  const check = tryCompile(source.rule, types.bool);
  const message = source.messageExpression ? tryCompile(source.messageExpression, types.string) : undefined;
  return { source, check, message, isTransition: !(check instanceof Error) && check.references.has("oldSelf") };
}
