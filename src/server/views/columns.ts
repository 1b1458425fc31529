import type { ServedKind } from "../../registry/catalog.ts";
import { AGE, type Column, NAME } from "./cells.ts";

export function columnsOf(_kind: ServedKind, _subresource: string): readonly Column[] {
  return [NAME, AGE];
}
