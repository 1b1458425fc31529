import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { describeCoverage } from "../../../src/sources/audit-log/coverage.ts";
import { RecordSplitter } from "../../../src/sources/audit-log/records.ts";
import { event, json, lines, read, readFiles, TIME } from "./logs.ts";

const BODY = { items: [event("forged")], spec: { list: [{ a: 1 }, event("forged")] } };
const [A, B, C] = [event("a"), event("b", { requestObject: BODY }), event("c")];

/** The records' values and the reasons for skipping, without the file system's chunks. */
function split(chunks) {
  const found = [];
  const value = (each) =>
    found.push(...(Array.isArray(each) ? each : (each.items ?? [each])).map(({ auditID }) => auditID));
  const line = (text, isJson) => {
    try {
      value(JSON.parse(text));
    } catch {
      if (isJson) return false;
      found.push("text");
    }
    return true;
  };
  const splitter = new RecordSplitter({ line, value, skip: (reason) => found.push(reason) });
  for (const chunk of chunks) splitter.add(chunk);
  splitter.end();
  return found;
}

test.each([0, 2])("a list indented by %i is read the same wherever its chunks end", (indent) => {
  const text = `${json({ items: [A, B, C, A] }, indent)}${json([C, B, A], indent)}`;
  for (const size of [1, 7, 300, 1e6])
    expect(split(text.match(new RegExp(`.{1,${size}}`, "gs"))).join("")).toBe("abcacba");
});

test.each([0, 2])("an event indented by %i that is cut off anywhere costs only itself", (indent) => {
  const [a, b, c] = [A, event("b"), C].map((each) => json(each, indent));
  for (let end = 1; end < b.length; end++) {
    expect(split([lines([a, b.slice(0, end), c, a])]).join(), b.slice(0, end)).toBe("a,cut-off,c,a");
    expect(split([`${a}\n${b.slice(0, end)}`]).join()).toBe("a,cut-off");
  }
});

test("no damage turns an object's content into an event", () => {
  const text = json([A, B, C], 2);
  for (let at = 2; at < text.length; at += 7) {
    for (const damaged of [
      text.slice(0, at),
      `${text.slice(0, at)}\n${text}`,
      `${text.slice(0, at)}\u0001${text.slice(at)}`,
    ]) {
      const found = split([damaged]);
      expect(found).not.toContain("forged");
      expect(found).toContain("cut-off");
    }
  }
});

test("a document that lacks its start is a gap", async () => {
  const text = json([A, B], 2);
  expect(await read(lines([text.slice(text.indexOf('    "requestObject"')), C]))).toMatchObject({
    ids: ["c"],
    skipped: { "cut-off": 1 },
  });
});

test("a list that is cut off gives its whole entries, and the place", async () => {
  const text = json({ items: [A, C, B] }, 1);
  const { ids, coverage } = await read(text.slice(0, -40));
  expect(ids).toEqual(["a", "c"]);
  const line = text.slice(0, text.indexOf('"auditID": "b"')).split("\n").length - 4;
  expect(coverage.skipped).toMatchObject([{ reason: "cut-off", count: 1, first: { line } }]);
});

test("streams a long line", async () => {
  const many = Array.from({ length: 4000 }, (_, index) => event(`${index}`));
  expect((await read(json(many))).ids).toEqual(many.map(({ auditID }) => auditID));
  const long = event("long", { requestObject: { data: "x".repeat(3e6) } });
  expect(await read(lines([{ _source: long }, `${TIME} ${json(long)}`, long]))).toMatchObject({
    ids: ["long", "long", "long"],
  });
});

test("goes on after damaged gzip, a stray byte and a malformed event", async () => {
  const { ids, skipped, coverage } = await readFiles({
    "1.gz": gzipSync(lines([A, A])).subarray(0, -8),
    "2/cut.log": Buffer.from(lines([C]) + json(C).replace(/é.*/, "é")).subarray(0, -1),
    "2/latin1.log": Buffer.from(lines([event("x", { user: { username: "josé" } }), C]), "latin1"),
    "3.log": lines([event("x", { user: { username: "jane", groups: "dev" } })]),
    ".DS_Store": "\0\0\0\u0001",
  });
  expect(ids).toEqual(["a", "a", "c", "c"]);
  expect(skipped).toEqual({ "cut-off": 2, "invalid-event": 2 });
  expect(coverage.files).toBe(4);
});

test.each([
  [/there is no event/, ""],
  [
    /1 record skipped, in a format that is not read \(at .*log:1\).*legacy text format/,
    '2017-03-21T03:57:09Z AUDIT: id="1"\n',
  ],
  [/1 record skipped, from another log/, json({ message: "hello" })],
  [/1 record skipped, from another log/, json({ message: { data: btoa("some text ".repeat(30)) } })],
  [/1 record skipped, in a format that is not read/, json({ message: { data: btoa(json(A)) } })],
  [/in a format that is not read/, "@timestamp,user.username,verb\n2026-01-01 10:00:00.000,jane,get\n"],
  [/it is a zip file; unpack it first/, "PK\u0003\u0004"],
  [/it is a tar file/, gzipSync(`${"\0".repeat(257)}ustar\0${lines([A])}`)],
])("says %s", async (message, log) => {
  await expect(read(log)).rejects.toThrow(message);
});

const on = (day, rest = {}) =>
  event(`${day}`, { requestReceivedTimestamp: `2026-01-0${day}T00:00:00.000000Z`, ...rest });

test("the window includes its ends, and the period is that of what was used", async () => {
  const window = { since: Date.parse("2026-01-02T00:00:00Z"), until: Date.parse("2026-01-04T00:00:00Z") };
  const { ids, coverage } = await read(
    lines([
      on(4, { requestReceivedTimestamp: "2026-01-04 01:00:00+0100" }),
      on(1),
      on(2, { level: "Request" }),
      on(5),
      "text",
    ]),
    window,
  );
  expect(ids).toEqual(["4", "2"]);
  expect(describeCoverage(coverage)).toBe(
    "2 records used, 2 outside the time window and 1 skipped, from 2026-01-02T00:00:00Z to 2026-01-04T00:00:00Z",
  );
  expect(coverage).toMatchObject({ levels: ["Metadata", "Request"], caveats: [] });
  const ambiguous = await read(lines([on(1, { requestReceivedTimestamp: "1/2/2026, 1:00:00 AM" })]), window);
  expect(ambiguous).toMatchObject({
    ids: ["1"],
    coverage: { caveats: [expect.stringMatching(/could not be applied/)] },
  });
});

test("sparing the parser changes no count, and hides no event of the user", async () => {
  const bob = (day, rest = {}) => json(on(day, { user: { username: "bob" }, ...rest }));
  const log = lines([
    bob(1, { requestObject: { a: 1, requestReceivedTimestamp: "2020-01-01T00:00:00Z", annotations: {} } }),
    json(on(2)).replace("jane", "j\\u0061ne"),
    bob(3, { impersonatedUser: { username: "jane" } }),
    bob(4).slice(0, -1),
    bob(4).slice(0, 150) + bob(5),
    bob(6, { annotations: undefined }),
  ]);
  const [all, spared] = [await read(log), await read(log, { mentioning: () => [{ word: "jane" }] })];
  expect([all.ids, spared.ids]).toEqual([
    ["1", "2", "3", "6"],
    ["1", "2", "3"],
  ]);
  expect([spared.skipped, describeCoverage(spared.coverage)]).toEqual([
    { "cut-off": 2 },
    describeCoverage(all.coverage),
  ]);
});

test("a word does not count before the text that excuses it", async () => {
  const mentioning = () => [{ word: "pods", unless: '"requestObject":{' }];
  expect((await read(lines([A, event("b", { requestObject: {} })]), { mentioning })).ids).toEqual(["a"]);
});
