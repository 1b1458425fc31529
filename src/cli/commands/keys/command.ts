// `kubevouch keys`: lists and rotates the ServiceAccount token signing keys of a running server.
import type { Command } from "commander";
import { isJsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { StatusError } from "../../../model/status.ts";
import type { KeyStatus } from "../../../model/types/kubevouch.ts";
import { OWN_GROUP } from "../../../model/types/kubevouch.ts";
import { ExchangeError } from "../../../outbound/endpoint.ts";
import { addConnectionOptions, type ConnectionFlags, connect } from "../../shared/connection.ts";
import { printable, printText } from "../../shared/terminal.ts";

const NOT_KUBEVOUCH = "this server does not manage its signing keys through the API: only kubevouch does";

export function registerKeys(program: Command): void {
  const keys = program.command("keys").description("list and rotate the keys that sign service account tokens");
  addConnectionOptions(keys.command("list"))
    .description("show the keys that sign and verify tokens")
    .action((flags: ConnectionFlags) => send(flags, "keyreviews", { kind: "KeyReview" }));
  addConnectionOptions(keys.command("rotate"))
    .description("sign with a new key; the old one verifies until its last token has expired")
    .option("--drop-old", "drop every earlier generated key now, which ends all of their tokens")
    .action((flags: ConnectionFlags & { dropOld?: boolean }) =>
      send(flags, "keyrotations", { kind: "KeyRotation", spec: { dropOld: flags.dropOld } }),
    );
}

async function send(flags: ConnectionFlags, plural: string, object: object): Promise<void> {
  const { requestJson } = await import("../../../outbound/request.ts");
  const [endpoint, apiVersion] = [await connect(flags), `${OWN_GROUP}/v1`];
  const request = { method: "POST", path: `/apis/${apiVersion}/${plural}`, body: { apiVersion, ...object } } as const;
  const answer = await requestJson(endpoint, request).catch((thrown) => {
    if (!(thrown instanceof StatusError || thrown instanceof ExchangeError)) throw thrown;
    throw new UsageError(thrown instanceof StatusError && thrown.code === 404 ? NOT_KUBEVOUCH : thrown.message);
  });
  printText(formatTable(parseKeys(answer)));
}

function parseKeys(answer: unknown): KeyStatus[] {
  const keys = isJsonObject(answer) && isJsonObject(answer.status) ? answer.status.keys : undefined;
  if (!Array.isArray(keys) || !keys.every(isJsonObject)) throw new UsageError("the server's answer lists no keys");
  return keys as unknown as KeyStatus[];
}

function formatTable(keys: readonly KeyStatus[]): string {
  const rows = [
    ["ID", "ALGORITHM", "SOURCE", "CREATED", "USE"],
    ...keys.map((key) => [key.id, key.algorithm, key.source, key.creationTimestamp ?? "-", describeUse(key)]),
  ].map((row) => row.map((cell) => printable(String(cell))));
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(width(column))).join("   ");
  return rows.map((row) => `${line(row).trimEnd()}\n`).join("");
}

function describeUse({ use, verifiesUntil, signedLegacyTokens }: KeyStatus): string {
  if (use === "sign") return "signs";
  if (!verifiesUntil) return "verifies";
  return `verifies until ${verifiesUntil}${signedLegacyTokens ? ", and while a legacy token needs it" : ""}`;
}
