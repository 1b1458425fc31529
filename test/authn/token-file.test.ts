import { expect, test } from "vitest";
import { tokenFileAuthenticator } from "../../src/authn/token-file.ts";
import { silentLog } from "../../src/base/log.ts";
import { scratchFile } from "../pki/scratch.ts";

function load(content) {
  const warnings = [];
  const log = { ...silentLog, warn: (message, { file, line }) => warnings.push(`${file}:${line} ${message}`) };
  const tokens = tokenFileAuthenticator(scratchFile(content), ["api"], log);
  return { warnings, ask: (token, wanted = ["api"]) => tokens.authenticateToken(token, wanted, () => {}) };
}

const ann = (...groups) => ({ username: "ann", uid: "1", groups });

test.each([
  ["s3cret,ann,1", ann()],
  ['\uFEFFs3cret,ann,1,"dev,ops"\r\n', ann("dev", "ops")],
  ["\n\r\nother,bob,2\ns3cret,ann,1\r", ann()],
  [Buffer.from("\uFEFFs3cret,ann,1\r\n", "utf16le"), ann()],
  [Buffer.from("\uFEFFs3cret,ann,1\r\n", "utf16le").swap16(), ann()],
  ['"s3cret","Lee, ""Zoë""",', { username: 'Lee, "Zoë"', groups: [] }],
  ["s3cret,user,uid", { username: "user", uid: "uid", groups: [] }],
])("reads file %# without a warning", (content, user) => {
  const { ask, warnings } = load(content);
  expect([ask("s3cret").user, warnings]).toEqual([user, []]);
});

test.each([
  ["s3cret,ann,1,dev,ops", "s3cret", ann("dev"), "after the fourth"],
  ["s3cret,ann,1,", "s3cret", ann(""), "group's name is empty"],
  ['s3cret,ann,1,"dev,\r\nops"', "s3cret", ann("dev", "\nops"), "white space"],
  ["s3cret,,1", "s3cret", undefined, "no user name"],
  ["s3cret,,", "s3cret", undefined, "no user name"],
  ['s3cret,"",1,system:masters', "s3cret", undefined, "no user name"],
  ["s3cret, \t\u00a0,1,dev", "s3cret", undefined, "no user name"],
  ["first,,2", "first", undefined, "no user name"],
  ["#s3cret,ann,1", "#s3cret", ann(), "no comment"],
  [" s3cret,ann,1", "s3cret", undefined, "white space"],
  ["first,ann,1", "first", ann(), "same token"],
  [",ann,1", "", undefined, "no token"],
  ["token,user,uid,groups", "token", undefined, "heading"],
  ["Staff,,,", "Staff", undefined, "heading"],
  ["#Token, User Name, Number", "#Token", undefined, "heading"],
  ["Schlüssel,Name,UID", "Schlüssel", undefined, "heading"],
])("warns of %j by its line", (row, token, user, cause) => {
  const { ask, warnings } = load(`first,bob,2\n\n${row}\n`);
  expect(ask(token).user).toEqual(user);
  expect(warnings).toEqual([expect.stringMatching(new RegExp(`file:3 .*${cause}`))]);
  expect(warnings[0]).not.toContain("s3cret");
});

test.each([
  ["s3cret,ann", "needs a token, a name and a uid"],
  ["s3cret;ann;1", "semicolons"],
  ['s3cret;ann;1;"dev,ops"', "semicolons"],
  ["s3cret;ann;1;dev,ops,qa", "semicolons"],
  ['s3cret"x,ann,1', "quoting"],
  ['s3cret,ann,1,"dev\nlast,eve,3\n', "quoting"],
  ["# s3cret", "comments"],
])("refuses %j without quoting it", (row, cause) => {
  const loading = () => load(`first,bob,2\n${row}`);
  expect(loading).toThrow(new RegExp(`file, line 2: .*${cause}`));
  expect(loading).not.toThrow("s3cret");
});

test("a token matches exactly, and only for the API audiences", () => {
  const { ask } = load("s3cret,ann,1");
  for (const token of ["S3CRET", "s3cre", "constructor"]) expect(ask(token).outcome).toBe("passed");
  expect(ask("s3cret", ["vault"]).outcome).toBe("passed");
  expect(ask("s3cret", ["vault", "api"]).audiences).toEqual(["api"]);
});
