// The strategy of ConfigMaps, and the validation that Secrets share with them. No error quotes a value.
// Upstream: k8s.io/kubernetes/pkg/registry/core/configmap.

import { equalJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, tooLong } from "../../model/causes.ts";
import { dataKey } from "../../model/names.ts";
import type { StringMap } from "../../model/objects.ts";
import type { ConfigMap } from "../../model/types/core.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";

const MAX_DATA_BYTES = 1024 * 1024;

export const configMapStrategy: Strategy<ConfigMap> = {
  *validate(map, old): Causes {
    yield* validateDataKeys(map.data, "data");
    yield* validateDataKeys(map.binaryData, "binaryData");
    for (const key of Object.keys(map.binaryData ?? {}))
      if (own(map.data, key) !== undefined) yield invalidValue(`data[${key}]`, key, "is also a key of binaryData");
    yield* validateDataSize(countBytes(map.data, "utf8") + countBytes(map.binaryData, "base64"));
    yield* validateImmutableData(map, old);
  },
};

export function* validateDataKeys(data: StringMap | undefined, field: string): Causes {
  for (const key of Object.keys(data ?? {})) yield* nameCause(`${field}[${key.slice(0, 253)}]`, key, dataKey);
}

export function countBytes(data: StringMap | undefined, encoding: BufferEncoding): number {
  return Object.values(data ?? {}).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0);
}

export function* validateDataSize(bytes: number): Causes {
  if (bytes > MAX_DATA_BYTES) yield tooLong("data", MAX_DATA_BYTES);
}

export function* validateImmutableData(object: ConfigMap, old: ConfigMap | undefined): Causes {
  for (const field of old?.immutable ? (["immutable", "data", "binaryData"] as const) : [])
    if (!equalJson(object[field], old?.[field]))
      yield forbiddenField(field, "field is immutable when `immutable` is set");
}
