// `format.dns1123Label().validate(text)` and its like, which give an optional list of problems.
// Upstream: k8s.io/apiserver/pkg/cel/library/format.go.

import { isBase64, isDate, isUuid } from "../../base/string-formats.ts";
import { dns1035Label, dnsLabel, dnsSubdomain, labelValue, type NameRule, qualifiedName } from "../../model/names.ts";
import { tryParseTimestamp } from "../time-text.ts";
import { namedType, types } from "../types.ts";
import { Optional, Wrapped } from "../values.ts";
import { type Overload, overload } from "./overload.ts";
import { withParsingCost } from "./parsed-type.ts";
import { isRequestUri } from "./url.ts";

/** A prefix may end in a hyphen, since something will follow it. */
function prefixOf(rule: NameRule): NameRule {
  return (text) => rule(text.length > 1 && text.endsWith("-") ? `${text.slice(0, -2)}a` : text);
}

function mustBe(what: string, fits: (text: string) => unknown): NameRule {
  return (text) => (fits(text) ? undefined : `must be ${what}`);
}

const RULES = new Map<string, NameRule>([
  ["dns1123Label", dnsLabel],
  ["dns1123Subdomain", dnsSubdomain],
  ["dns1035Label", dns1035Label],
  ["dns1123LabelPrefix", prefixOf(dnsLabel)],
  ["dns1123SubdomainPrefix", prefixOf(dnsSubdomain)],
  ["dns1035LabelPrefix", prefixOf(dns1035Label)],
  ["qualifiedName", qualifiedName],
  ["labelValue", labelValue],
  ["uri", mustBe("an absolute URI or path", isRequestUri)],
  ["uuid", mustBe("a UUID", isUuid)],
  ["byte", mustBe("base64", isBase64)],
  ["date", mustBe("a date, such as 2024-01-31", isDate)],
  ["datetime", mustBe("a time, such as 2024-01-31T12:00:00Z", (text) => tryParseTimestamp(text.toUpperCase()))],
]);

const { list, optional, string } = types;
const format = namedType<Wrapped<NameRule>>("kubernetes.NamedFormat");
const formats = new Map([...RULES].map(([name, rule]) => [name, new Wrapped(format.name, name, rule)]));

export const NAMED_FORMATS: Overload[] = [
  ...[...formats].map(([name, value]) => overload(`format.${name}`, [], format, () => value)),
  overload("format.named", [string], optional(format), ([name]) => new Optional(formats.get(name))),
  withParsingCost(
    overload(".validate", [format, string], optional(list(string)), ([{ content: rule }, text]) => {
      const problem = rule(text);
      return new Optional(problem === undefined ? undefined : [problem]);
    }),
  ),
];
