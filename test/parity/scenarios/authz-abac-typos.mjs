// ABAC lines that are accepted, but not read as their authors meant them.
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
