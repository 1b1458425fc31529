// The paths of plain fields that CRDs give, such as `.spec.replicas`.
import { valueAt } from "../base/json.ts";

export function splitFieldPath(path: string): string[] {
  return path.split(".").slice(1);
}

export function valueAtPath(object: unknown, path: string): unknown {
  return valueAt(object, splitFieldPath(path));
}
