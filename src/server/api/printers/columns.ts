// Which columns a kind's Table has.
// Upstream: k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor.
import { own } from "../../../base/json.ts";
import type { PrinterColumn } from "../../../model/types/crd.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import { AGE, type Column, NAME, type Tables } from "./cells.ts";
import { since } from "./duration.ts";
import { compilePath } from "./json-path.ts";
import { ACCESS_TABLES } from "./tables/access.ts";
import { CLUSTER_TABLES } from "./tables/cluster.ts";
import { NETWORK_TABLES } from "./tables/network.ts";
import { POD_TABLES } from "./tables/pods.ts";
import { STORAGE_TABLES } from "./tables/storage.ts";
import { SCALE_COLUMNS, WORKLOAD_TABLES } from "./tables/workloads.ts";

const TABLES: Tables = {
  ...ACCESS_TABLES,
  ...CLUSTER_TABLES,
  ...NETWORK_TABLES,
  ...POD_TABLES,
  ...STORAGE_TABLES,
  ...WORKLOAD_TABLES,
};

export function columnsOf({ type, custom }: ServedKind, subresource: string): readonly Column[] {
  if (subresource === "scale") return SCALE_COLUMNS;
  if (!custom) return own(TABLES, type.id) ?? [NAME, AGE];
  const columns = custom.printerColumns.map(customColumn);
  return [NAME, ...(columns.length > 0 ? columns : [{ ...AGE, type: "date" }])];
}

function customColumn({ name, type, format = "", description = "", priority = 0, jsonPath }: PrinterColumn): Column {
  const read = compilePath(jsonPath);
  return { name, type, format, description, priority, cell: (object, now) => typedCell(type, read?.(object), now) };
}

/** Null where the value is missing or not of the column's type. */
function typedCell(type: string, value: unknown, now: number): unknown {
  if (value === undefined || value === null) return null;
  if (type === "string") return typeof value === "string" ? value : JSON.stringify(value);
  if (type === "date") return typeof value === "string" ? since(value, now) : null;
  if (type === "integer") return typeof value === "number" ? Math.trunc(value) : null;
  return typeof value === type ? value : null;
}
