// Reads the audit policy and opens the log.
// Upstream: k8s.io/apiserver/pkg/server/options/audit.go.
import { Backups } from "../../audit/backups.ts";
import { LogFile } from "../../audit/log-file.ts";
import { AuditWriter, type Sink, standardOutput } from "../../audit/writer.ts";
import { DAY, every } from "../../base/clock.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { type Auditor, RequestAudit } from "../api/audit/request-audit.ts";
import { readAuditPolicy } from "../config/audit/policy-file.ts";
import type { ServerDeps } from "./server-deps.ts";

const DEFAULT_MAX_SIZE_MIB = 100;

export async function startAudit(deps: ServerDeps): Promise<Auditor | undefined> {
  const { options, clock, log, metrics } = deps;
  const { auditPolicyFile, auditLogPath: path, auditLogMode: mode = "blocking" } = options;
  const rules = auditPolicyFile === undefined ? undefined : readAuditPolicy(auditPolicyFile);
  if (!rules || path === undefined) {
    log.warn("nothing is audited: that takes both --audit-policy-file and --audit-log-path");
    return undefined;
  }
  const writer = new AuditWriter(path === "-" ? standardOutput() : await openFile(deps, path), deps);
  deps.onStop(() => writer.close());
  const help = "Requests refused because their audit event could not be written.";
  const rejected = metrics.counter({ name: "apiserver_audit_requests_rejected_total", help }).with();
  const setup = { rules, writer, clock, mode, rejected };
  return (request, attributes, id) => new RequestAudit(setup, request, attributes, id);
}

async function openFile(deps: ServerDeps, path: string): Promise<Sink> {
  const { auditLogMaxsize, auditLogMaxbackup = 0, auditLogMaxage = 0, auditLogCompress = false } = deps.options;
  const retention = { maxFiles: auditLogMaxbackup, maxDays: auditLogMaxage, compress: auditLogCompress };
  const backups = new Backups(path, retention, deps);
  const file = new LogFile(path, (auditLogMaxsize || DEFAULT_MAX_SIZE_MIB) * 2 ** 20, backups);
  try {
    await file.open();
  } catch (thrown) {
    throw new UsageError(`--audit-log-path: cannot write ${path}: ${messageOf(thrown)}`);
  }
  backups.tidy();
  deps.onStop(every(deps.clock, DAY, () => backups.tidy()));
  return file;
}
