import { readFileSync } from "node:fs";
import { testEngine } from "../support/engine.ts";
import { folderWith } from "../support/folder.ts";

export const policyText = (rules) => JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules });

/** An engine that audits by these rules. `last()` is the newest event. */
export async function auditedEngine(rules, options = {}) {
  const folder = folderWith({ policy: policyText(rules) });
  const path = `${folder}/audit.log`;
  const engine = await testEngine({ options: { auditPolicyFile: `${folder}/policy`, auditLogPath: path, ...options } });
  const text = () => readFileSync(path, "utf8");
  const events = () =>
    text()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { ...engine, path, text, events, last: () => events().at(-1) };
}
