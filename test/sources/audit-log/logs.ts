import { join } from "node:path";
import { readAuditLogs } from "../../../src/sources/audit-log/read.ts";
import { folderWith } from "../../support/folder.ts";

export const TIME = "2026-01-01T00:00:00.000000Z";

/** Its fields are in the server's order. */
export const event = (auditID, rest = {}) => ({
  kind: "Event",
  apiVersion: "audit.k8s.io/v1",
  level: "Metadata",
  auditID,
  stage: "ResponseComplete",
  requestURI: "/api/v1/namespaces/a/pods/p",
  verb: "get",
  user: { username: "jane", groups: ["dev"] },
  sourceIPs: ["10.0.0.1"],
  userAgent: 'é "}],{"kind" \\',
  responseStatus: { code: 200 },
  requestObject: undefined,
  requestReceivedTimestamp: TIME,
  stageTimestamp: TIME,
  annotations: { "authorization.k8s.io/decision": "allow" },
  ...rest,
});

export const json = (value, indent = 0) => JSON.stringify(value, null, indent);
export const lines = (records) => records.map((each) => `${typeof each === "string" ? each : json(each)}\n`).join("");

/** Reads a folder of files. `skipped` has the count for each reason. */
export async function readFiles(files, options = {}) {
  const [events, folder] = [[], folderWith(files)];
  const coverage = await readAuditLogs([join(folder, ".")], options, (each) => events.push(each));
  const skipped = Object.fromEntries(coverage.skipped.map(({ reason, count }) => [reason, count]));
  return { events, ids: events.map(({ auditID }) => auditID), skipped, coverage };
}

export const read = (log, options = {}) => readFiles({ log }, options);
