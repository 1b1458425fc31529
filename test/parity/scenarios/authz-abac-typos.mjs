// ABAC lines that upstream accepts, but does not read as their authors meant them.
import { ask } from "./support/access.mjs";

const TYPE = '"apiVersion":"abac.authorization.kubernetes.io/v1beta1","kind":"Policy"';
const LINES = {
  misspelt: '{"usr":"ann","resource":"misspelt"}',
  capital: '{"User":"ann","resource":"capital"}',
  empty: '{"user":"","resource":"empty"}',
  repeated: '{"user":"ann","user":"bob","resource":"repeated"}',
  unversioned: '{"kind":"Policy","spec":{"user":"ann"},"resource":"unversioned"}',
  camel: `{${TYPE},"spec":{"user":"bob","resource":"camel","readOnly":true}}`,
  spaced: `{${TYPE},"spec":{"user":"bob ","resource":"spaced"}}`,
  outside: `{${TYPE},"user":"bob","spec":{"resource":"outside"}}`,
};

const WIDENED = ["misspelt", "capital", "empty", "repeated", "unversioned", "camel"];
export const stricter = Object.fromEntries(
  WIDENED.flatMap((resource) =>
    ["ann", "bob"].map((user) => [`asked by ${user}: create ${resource}`, { code: 201, result: "no opinion" }]),
  ),
);

export async function prepare(space) {
  const file = space.file("abac.jsonl", Object.values(LINES).join("\r\n"));
  return { flags: { "authorization-mode": "ABAC", "authorization-policy-file": file } };
}

export default async function (t) {
  for (const resource of Object.keys(LINES)) {
    for (const user of ["ann", "bob"])
      await ask(t, `asked by ${user}`, { user, groups: ["system:authenticated"] }, `create ${resource}`);
  }
}
