import { AUTHORIZER } from "./authorizer.ts";
import { OPERATORS } from "./operators.ts";
import type { Overload } from "./overload.ts";

const byName = new Map<string, Overload[]>();
for (const overload of [OPERATORS, AUTHORIZER].flat())
  byName.set(overload.name, [...overloadsOf(overload.name), overload]);

export function overloadsOf(name: string): readonly Overload[] {
  return byName.get(name) ?? [];
}
