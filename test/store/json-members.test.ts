import { expect, test } from "vitest";
import { memberJson, membersOf, withoutMembers } from "../../src/store/json-members.ts";
import { StoredMetadata } from "../../src/store/stored-metadata.ts";

const TRAPS = ['"', "\\", '\\"', "\\\\", "}", "]", "{", ",", '","metadata":{', "é😀", "", "\n"];
const VALUES = [
  0,
  -1.5e30,
  null,
  true,
  [],
  {},
  ...TRAPS,
  TRAPS,
  Object.fromEntries(TRAPS.map((key) => [key, [{ key }]])),
];

test("finds the members that JSON.parse finds, whatever their text looks like", () => {
  for (const name of TRAPS) {
    for (const value of VALUES) {
      const object = { [name]: value, spec: { metadata: 1 }, metadata: value, last: value };
      const json = JSON.stringify(object);
      const found = Array.from(membersOf(json), (member) => [
        JSON.parse(`"${member.name}"`),
        JSON.parse(json.slice(member.value, member.end)),
      ]);
      expect(found).toEqual(Object.entries(object));
      expect(memberJson(json, "metadata")).toBe(JSON.stringify(value));
      expect(JSON.parse(withoutMembers(json, ["spec", "last"]))).toEqual({ [name]: value, metadata: value });
    }
  }
  expect(memberJson('{"spec":{"metadata":{}}}', "metadata")).toBeUndefined();
});

test("small metadata has all but the annotations and managed fields, and a large object is read once for it", () => {
  const small = { name: "a", labels: { annotations: "kept" }, finalizers: ["f"] };
  const metadata = { annotations: { a: '"labels":{}' }, ...small, managedFields: [{}] };
  const stored = new StoredMetadata();
  let reads = 0;
  const read = () => {
    reads++;
    return JSON.stringify({ data: "x".repeat(20_000), metadata });
  };
  expect([stored.get(7, read), stored.get(7, read)]).toEqual(Array(2).fill({ ...small, resourceVersion: "7" }));
  expect(reads).toBe(1);
  stored.forget([7]);
  stored.get(7, read);
  expect(reads).toBe(2);
});
