// A schema's rules as programs, in a tree that leaves out the parts of the schema that have none.
import { CelCompileError, type CelType, compile, type Program, types } from "../../cel/index.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import { fieldsOf } from "../schema/structural.ts";
import { SchemaTypes } from "./schema-types.ts";

/** A stored definition can have a rule that does not compile. It then refuses what it would have checked. */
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
  readonly below: ReadonlyMap<OpenApiSchema, RuleNode>;
}

export function compileRules(root: OpenApiSchema): RuleNode {
  return nodeOf(root, new SchemaTypes(root));
}

function nodeOf(schema: OpenApiSchema, schemaTypes: SchemaTypes): RuleNode {
  const self = schemaTypes.of(schema);
  const children = Array.from(fieldsOf(schema, ""), ([child]) => [child, nodeOf(child, schemaTypes)] as const);
  return {
    schema,
    isTyped: self !== undefined,
    rules: (schema["x-kubernetes-validations"] ?? []).map((rule) => compileRule(rule, self ?? types.dyn)),
    below: new Map(children.filter(([, { rules, below }]) => rules.length + below.size > 0)),
  };
}

function compileRule(source: SchemaRule, self: CelType): CompiledRule {
  const variables = { self, oldSelf: source.optionalOldSelf ? types.optional(self) : self };
  const attempt = (expression: string, result: CelType): Program | CelCompileError => {
    try {
      return compile(expression, { variables, result });
    } catch (thrown) {
      if (thrown instanceof CelCompileError) return thrown;
      throw thrown;
    }
  };
  const check = attempt(source.rule, types.bool);
  const message = source.messageExpression ? attempt(source.messageExpression, types.string) : undefined;
  return { source, check, message, isTransition: !(check instanceof Error) && check.references.has("oldSelf") };
}
