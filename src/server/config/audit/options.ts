// The --audit-* options.
export const AUDIT_MODES = ["batch", "blocking", "blocking-strict"] as const;
export type AuditMode = (typeof AUDIT_MODES)[number];

export interface AuditOptions {
  readonly auditPolicyFile?: string;
  /** `-` is standard output. */
  readonly auditLogPath?: string;
  /** In MiB. */
  readonly auditLogMaxsize?: number;
  readonly auditLogMaxbackup?: number;
  /** In days. */
  readonly auditLogMaxage?: number;
  readonly auditLogCompress?: boolean;
  readonly auditLogFormat?: "json";
  readonly auditLogMode?: AuditMode;
}

export function asksForAudit(options: AuditOptions): boolean {
  return Object.entries(options).some(([name, value]) => name.startsWith("audit") && value !== undefined);
}
