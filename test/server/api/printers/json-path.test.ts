import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePath } from "../../../../src/server/api/printers/json-path.ts";

const conditions = [
  { type: "Synced", status: "False", tries: 1 },
  { type: "Ready", status: "True", tries: 10, last: true },
  { type: "a)]b", status: "Odd" },
];
const object = {
  metadata: { labels: { "x.io/team-name": "red" } },
  spec: { hosts: ["a", "b", "c"] },
  status: { conditions },
};

test.for([
  ['.status.conditions[?(@.type=="Ready")].status', "True"],
  [".status.conditions[?(@.type == 'Ready')].status", "True"],
  ['.status.conditions[?(@.type=="ready")].status', undefined],
  ['.status.conditions[?(@.type!="Synced")].type', "Ready"],
  ['.status.conditions[?(@.type=="a)]b")].status', "Odd"],
  [".status.conditions[?(@.tries>2)].type", "Ready"],
  [".status.conditions[?(@.tries<=1)].type", "Synced"],
  [".status.conditions[?(@.tries<1)].type", undefined],
  ['.status.conditions[?(@.tries=="1")].type', undefined],
  [".status.conditions[?(@.last)].type", "Ready"],
  [".status.conditions[?(@.last==true)].type", "Ready"],
  [".status.conditions[*].last", true],
  [".metadata.labels.x\\.io/team-name", "red"],
  [".metadata.labels['x\\.io/team-name']", "red"],
  [".metadata.labels.*", "red"],
  [".spec.hosts", ["a", "b", "c"]],
  [".spec.hosts[1]", "b"],
  [".spec.hosts[-1:]", "c"],
  [".spec.hosts[3]", undefined],
  ["..tries", 1],
  [".spec.hosts.length", undefined],
  [".spec.constructor", undefined],
])("%s", ([path, value]) => {
  expect(compilePath(path)(object)).toEqual(value);
});

test.for(["spec", ".spec[", ".spec[?(1+1)]", ".spec[?(@.a=~b)]", ".a".repeat(600)])(
  "malformed path %# is refused",
  (path) => {
    expect(compilePath(path)).toBeUndefined();
  },
);

test("no text makes it throw", () => {
  const piece = fc.constantFrom(...".[]()?@*'\"\\:,=<!-1 ", "status", "conditions", "[?(@", ")]");
  fc.assert(
    fc.property(fc.string({ unit: piece }), (path) => {
      expect(() => compilePath(path)?.(object)).not.toThrow();
    }),
    { seed: 1, numRuns: 2000 },
  );
});
