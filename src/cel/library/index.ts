// Lists every function that an expression can call. A new library is added here.
// Upstream: k8s.io/apiserver/pkg/cel/environment/base.go.
import { AUTHORIZER } from "./authorizer.ts";
import { COLLECTIONS } from "./collections.ts";
import { CONVERSIONS } from "./conversions.ts";
import { FORMATTING } from "./formatting.ts";
import { NAMED_FORMATS } from "./named-formats.ts";
import { NETWORK } from "./network.ts";
import { OPERATORS } from "./operators.ts";
import type { Overload } from "./overload.ts";
import { QUANTITY } from "./quantity.ts";
import { REGEX } from "./regex.ts";
import { SEMVER } from "./semver.ts";
import { STRINGS } from "./strings.ts";
import { TIME } from "./time.ts";
import { URLS } from "./url.ts";

const CORE = [OPERATORS, CONVERSIONS, TIME, STRINGS, FORMATTING, REGEX, COLLECTIONS];
const KUBERNETES = [QUANTITY, URLS, NETWORK, NAMED_FORMATS, SEMVER, AUTHORIZER];

const byName = new Map<string, Overload[]>();
for (const overload of [...CORE, ...KUBERNETES].flat())
  byName.set(overload.name, [...overloadsOf(overload.name), overload]);

export function overloadsOf(name: string): readonly Overload[] {
  return byName.get(name) ?? [];
}
