// ConfigMaps, and what Secrets have in common with them. No cause quotes a value.

import { equalJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, tooLong } from "../../model/causes.ts";
import { dataKey } from "../../model/names.ts";
import type { StringMap } from "../../model/objects.ts";
import type { ConfigMap } from "../../model/types/core.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";

const MOST_BYTES = 1024 * 1024;

export const configMapStrategy: Strategy<ConfigMap> = {
  *validate(map, old): Causes {
    yield* keyCauses(map.data, "data");
    yield* keyCauses(map.binaryData, "binaryData");
    for (const key of Object.keys(map.binaryData ?? {}))
      if (own(map.data, key) !== undefined) yield invalidValue(`data[${key}]`, key, "is also a key of binaryData");
    yield* sizeCauses(bytesOf(map.data, "utf8") + bytesOf(map.binaryData, "base64"));
    yield* frozenCauses(map, old);
  },
};

export function* keyCauses(data: StringMap | undefined, field: string): Causes {
  for (const key of Object.keys(data ?? {})) yield* nameCause(`${field}[${key.slice(0, 253)}]`, key, dataKey);
}

export function bytesOf(data: StringMap | undefined, encoding: BufferEncoding): number {
  return Object.values(data ?? {}).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0);
}

export function* sizeCauses(bytes: number): Causes {
  if (bytes > MOST_BYTES) yield tooLong("data", MOST_BYTES);
}

export function* frozenCauses(object: ConfigMap, old: ConfigMap | undefined): Causes {
  for (const field of old?.immutable ? (["immutable", "data", "binaryData"] as const) : [])
    if (!equalJson(object[field], old?.[field]))
      yield forbiddenField(field, "field is immutable when `immutable` is set");
}
