// The static token file as people write it: quotes, line endings, spaces, duplicates and extra columns.
import { readFileSync } from "node:fs";
import { seeSelf } from "./support/credentials.mjs";

/** Case to [the lines in the file, the token presented]. */
const CASES = {
  "three columns": ["t1,ann,1\n", "t1"],
  "one group without quotes": ["t2,ann,2,dev\n", "t2"],
  "quoted groups": ['t3,ann,3,"dev,ops"\n', "t3"],
  "several groups without quotes": ["t4,ann,4,dev,ops\n", "t4"],
  "empty group column": ["t5,ann,5,\n", "t5"],
  "empty name among the groups": ['t6,ann,6,"dev,,ops"\n', "t6"],
  "spaces among the groups": ['t7,ann,7,"dev, ops"\n', "t7"],
  "spaces after the commas": ["t8, ann, 8, dev\n", "t8"],
  "a space before the token": [" t9,ann,9\n", "t9"],
  CRLF: ["t10,ann,10\r\n", "t10"],
  "CRLF after quoted groups": ['t11,ann,11,"dev,ops"\r\n', "t11"],
  "after blank lines": ["\n\r\nt12,ann,12\n", "t12"],
  "every column quoted": ['"t13","ann","13","dev"\n', "t13"],
  "comma and quote in the name": ['t14,"Lee, ""Ann""",14\n', "t14"],
  "line break inside quotes": ['t15,ann,15,"dev,\r\nops"\n', "t15"],
  "token listed twice": ["t16,first,16,one\nt16,second,17\n", "t16"],
  "after a row with an empty token": [",nobody,0\nt17,ann,17\n", "t17"],
  "empty uid": ["t18,ann,\n", "t18"],
  "empty name": ["t19,,19\n", "t19"],
  "row that looks like a comment": ["#t20,ann,20\n", "#t20"],
  "that row without the mark": ["", "t20"],
  "name outside ASCII": ['t21,zoë,21,"équipe"\n', "t21"],
  "group listed twice": ['t22,ann,22,"dev,dev"\n', "t22"],
  "system:authenticated already listed": ['t23,ann,23,"system:authenticated,dev"\n', "t23"],
  "system:unauthenticated listed": ['t24,ann,24,"system:unauthenticated,system:masters"\n', "t24"],
  "user named system:anonymous": ["t25,system:anonymous,25,system:masters\n", "t25"],
  "user named like a service account": ["t26,system:serviceaccount:default:default,26\n", "t26"],
  "token in another case": ["", "T1"],
  "prefix of a token": ["", "t"],
  "token named like an object property": ["", "constructor"],
  "no final newline": ["t27,ann,27,dev", "t27"],
};

export const stricter = { "empty name": { code: 401, reason: "Unauthorized" } };

export async function prepare(space) {
  space.file(
    "tokens.csv",
    readFileSync(space.path("tokens.csv")) +
      Object.values(CASES)
        .map(([lines]) => lines)
        .join(""),
  );
}

export default async function (t) {
  for (const [name, [, token]] of Object.entries(CASES)) await seeSelf(t, name, t.bearer(token));
}
