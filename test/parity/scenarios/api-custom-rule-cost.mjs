// The estimated cost of a CRD's rules: what each construct costs, how often a rule counts, and the two budgets.
import { causesFor, costOf, factorOf } from "./support/rule-cost.mjs";

const [string, integer] = [{ type: "string" }, { type: "integer" }];
const text = (maxLength) => ({ ...string, maxLength });
const list = (items, maxItems) => ({ type: "array", items, maxItems });
const map = (additionalProperties, maxProperties) => ({ type: "object", additionalProperties, maxProperties });
const struct = (properties, more) => ({ type: "object", properties, ...more });
const ruled = (schema, ...rules) => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule) => (typeof rule === "string" ? { rule } : rule)),
});

const SELF = struct({
  n: integer,
  s: text(100),
  t: text(30),
  open: string,
  namespace: text(10),
  "a-b": text(10),
  choice: { ...string, enum: ["short", "the longest of them all"] },
  either: { "x-kubernetes-int-or-string": true },
  when: { ...string, format: "date-time" },
  blob: { ...text(90), format: "byte" },
  names: list(text(20), 10),
  numbers: list(integer),
  labels: map(text(15), 8),
  free: map(string),
  items: list(struct({ id: text(5), on: { type: "boolean" }, tags: list(text(7), 6) }), 12),
  pairs: list(struct({ key: string, value: { ...integer, default: 1 } }, { required: ["key", "value"] })),
  pod: struct({ kind: text(5) }, { "x-kubernetes-embedded-resource": true }),
});
const RULES = `
true
self.n > -1 && !!(self.n == 1) || has(self.s)
self.s == self.t && self.s != 'abc' && self.s < self.t && self.names == self.names
self.s + self.t == self.open
self.open.startsWith(self.s) && self.s.endsWith('abcdefghijk') && self.s.contains(self.t)
self.open.matches('^[a-z]+$') && matches(self.s, 'a')
self.s.find('a+') == self.t && self.s.findAll('a+').all(x, x != '')
self.__namespace__.contains('a') && self.a__dash__b.contains('a')
self.namespace.contains('a')
self.choice.contains('a') && self.pod.kind.contains('a') && self.pod.metadata.name.contains('a')
type(self.either) == string ? self.either.contains('%') : self.either < 5
self.when < timestamp('2020-01-01T00:00:00Z') && self.when == self.when
string(self.blob).contains('a') && bytes(self.s) == self.blob
string(self.n).contains('a')
self.s in self.names && self.s in self.labels && self.s in ['a', 'b'] && self.s in {'a': 1}
self.names[0].contains('a') && self.labels['a'].contains('a') && ['abc'][0].contains('a')
self.labels.a.contains('a')
self.numbers.all(x, x > 0)
self.numbers.all(x, self.numbers.exists(y, x == y))
self.pairs.exists_one(p, p.value > 0)
self.free.all(k, k.contains('a')) && self.labels.all(k, v, v.contains(k))
self.names.all(i, x, i < 5 || x.contains('a')) && self.names.existsOne(i, x, x == 'a')
self.names.filter(x, x != '').all(x, x.contains('a'))
self.names.map(x, x + 'a').all(x, x.contains('a')) && self.names.map(x, x != '', 1).sum() > 0
self.names.map(x, x + 'a')[0].contains('a') && self.names.filter(x, true)[0].contains('a')
self.names.transformList(i, x, x).size() > 0 && self.labels.transformMap(k, v, v != '', 1).all(k, true)
self.labels.transformMapEntry(k, v, {v: k}).size() > 0
self.items.all(x, self.items.exists_one(y, x.id == y.id))
self.items.all(x, x.tags.all(y, y != ''))
self.items.all(x, x.tags.all(y, y != x.id))
self.items.all(x, x.tags.all(y, x.on))
self.items.all(i, x, x.tags.all(j, y, y.contains('a')))
(self.n > 0 ? self.names : ['a']).all(x, true) && (self.names + self.names).all(x, true)
self.s.split(',').all(x, x.contains('a')) && self.s.split(',', 3).all(x, true)
self.s.split(',')[0].contains('a')
self.names.join(', ').contains('a') && self.names.join().contains('a')
self.s.split(',').join() == ''
self.s.replace('a', 'bcd').contains('a') && self.s.replace('ab', '').contains('a') && self.s.replace(self.t, 'x').contains('a')
self.s.lowerAscii().trim().substring(1).contains('a') && self.s.indexOf('a') > 0 && strings.quote(self.s).contains('a')
'%s and the rest'.format([self.s]) == self.t
self.names.isSorted() && self.names.indexOf('a') > 0 && self.numbers.max() > 0
sets.contains(self.names, ['a', 'b']) && sets.equivalent(self.names, self.names)
self.?s.orValue('') == self.t && self.?items[0].id.hasValue() && self.?labels[?'a'].hasValue()
self.?s.orValue('').contains('a')
self.?n.optMap(x, x + 1).orValue(0) == 1 && self.?n.optFlatMap(x, self.?n).hasValue()
dyn(self.names).all(x, true) && dyn(self.s) + dyn(self.t) == self.open
isURL(self.s) && url(self.s).getHost() == self.t && url(self.s) == url(self.t)
isIP(self.s) && ip(self.s) == ip(self.t) && ip.isCanonical(self.s) && cidr(self.s).ip().family() == 4
cidr(self.s).containsIP(self.t) && cidr(self.s).containsCIDR(cidr(self.t))
isQuantity(self.s) && quantity(self.s) == quantity(self.t) && semver(self.s) == semver(self.t)
quantity(self.s) != quantity(self.t)
!format.dns1123Label().validate(self.s).hasValue()
`;

const costly = ruled(string, "self.contains('a')");
const SCHEMAS = {
  "in a list without a limit": list(costly),
  "in a short list": list(costly, 31),
  "in a list that is one too long": list(costly, 32),
  "in a map in a list": list(map(costly, 6), 6),
  "below a list without a limit": list(list(ruled(text(8), "self.contains('a') && self.contains('b')"), 1)),
  "on items that have to be large": list(
    ruled(struct({ name: text(250) }, { required: ["name"] }), "self.name.contains('a')"),
  ),
  "on items that may be empty": list(ruled(struct({ name: text(250) }), "self.name.contains('a')")),
  "a message that joins a number": ruled(integer, { rule: "self > 0", messageExpression: "'it is ' + string(self)" }),
  "a message counts once": list(ruled(string, { rule: "true", messageExpression: "'it is ' + self" })),
  "many rules that each fit": list(
    ruled(string, ...Array.from({ length: 11 }, (_, i) => `self.contains('a')${" && has({}.a)".repeat(i)}`)),
    31,
  ),
};

export default async function (t) {
  for (const rule of RULES.trim().split("\n")) await t.see(rule, costOf(t.admin, ruled(SELF, rule)));
  for (const [name, schema] of Object.entries(SCHEMAS)) {
    const causes = await causesFor(t.admin, schema);
    await t.see(name, causes.map((cause) => [cause.field, cause.reason, factorOf(cause) ?? null]).sort());
  }
}
