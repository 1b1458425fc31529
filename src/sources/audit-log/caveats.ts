// What an export leaves out by its nature, as far as its records show.
import { type JsonObject, valueAt } from "../../base/json.ts";
import type { Envelope } from "./envelopes.ts";

const CAVEATS = {
  gke: "GKE's entries lack a user's groups, and do not show that an update or a patch created its object",
  gkeActivity:
    "no entry is from GKE's Data Access log, so get, list, watch, access reviews and some updates of status are " +
    "missing; turn on Data Access audit logs for the Kubernetes Engine API, and export them too",
  aksTable: "AKS's AKSAudit tables do not show impersonation, so such a request counts for its caller",
  aksAdmin: "AKS's kube-audit-admin and AKSAuditAdmin leave out get and list; export kube-audit or AKSAudit",
  unfinished: "the log store says that it did not finish the query, so records are missing; query a shorter period",
  lastPage: "each page of the export has a token for a next one, so its last page is missing",
};

export class Caveats {
  readonly #sources = new Set<string>();
  readonly #queries = new Map<Envelope, { matched: number; returned: number }>();
  /** A streamed document is given once for each of its entries. */
  readonly #counted = new WeakSet<JsonObject>();

  readonly #pages = new WeakMap<JsonObject, boolean>();
  #lastPages = 0;

  /** `contents` is what the envelope gave when it was opened. */
  add(envelope: Envelope, record: JsonObject, contents: readonly unknown[]): void {
    if (envelope.isUnfinished?.(record)) this.#sources.add("unfinished");
    if (envelope.next) this.#addPage(record, !envelope.next.some((key) => record[key]));
    if (envelope.total) {
      const query = this.#queries.get(envelope) ?? { matched: 0, returned: 0 };
      const total = Number(envelope.total(record)) || 0;
      if (envelope.isPaged) query.matched = Math.max(query.matched, total);
      else if (!this.#counted.has(record)) query.matched += total;
      if (total > 0) this.#counted.add(record);
      query.returned += contents.length;
      this.#queries.set(envelope, query);
    } else if (envelope.path === "protoPayload" && contents[0]) {
      const isRead = ["get", "list", "watch"].includes(valueAt(contents[0], ["verb"]) as string);
      const isDataAccess = typeof record.logName === "string" ? record.logName.endsWith("data_access") : isRead;
      this.#sources.add("gke").add(isDataAccess ? "gke-data-access" : "gke");
    } else if (envelope.path === "AuditId") this.#sources.add("aks-table");
    const source = record.Category ?? record.category ?? record.Type;
    if (source === "kube-audit" || source === "AKSAudit") this.#sources.add("aks-all");
    if (source === "kube-audit-admin" || source === "AKSAuditAdmin") this.#sources.add("aks-admin");
  }

  /** A streamed page looks like the last one until its token has been read. */
  #addPage(record: JsonObject, isLast: boolean): void {
    this.#sources.add("pages");
    this.#lastPages += Number(isLast) - Number(this.#pages.get(record) ?? false);
    this.#pages.set(record, isLast);
  }

  *sentences(): Iterable<string> {
    const has = (source: string): boolean => this.#sources.has(source);
    if (has("gke") && !has("gke-data-access")) yield CAVEATS.gkeActivity;
    if (has("gke")) yield CAVEATS.gke;
    if (has("aks-admin") && !has("aks-all")) yield CAVEATS.aksAdmin;
    if (has("aks-table")) yield CAVEATS.aksTable;
    if (has("unfinished")) yield CAVEATS.unfinished;
    if (has("pages") && this.#lastPages === 0) yield CAVEATS.lastPage;
    for (const { matched, returned } of this.#queries.values())
      if (matched > returned) yield `the query matched at least ${matched} records, and the export has ${returned}`;
  }
}
