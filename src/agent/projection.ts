// The files that a volume's Secret, ConfigMap and downward API sources produce.
// Upstream: k8s.io/kubernetes/pkg/volume/projected/projected.go.
import { own } from "../base/json.ts";
import { dataKey } from "../model/names.ts";
import type { ObjectMeta, StringMap } from "../model/objects.ts";
import type { ConfigMap, Secret } from "../model/types/core.ts";
import type { KeyProjection, Volume, VolumeProjection } from "../model/types/pod.ts";
import { checkedName } from "./pod-folders.ts";
import type { VolumeFile } from "./volume-folder.ts";

export type ProjectedFile = readonly [path: string, file: VolumeFile];

export interface Projection {
  readonly sources: readonly VolumeProjection[];
  readonly mode: number;
}

const DEFAULT_MODE = 0o644;

/** Treats each supported kind of volume as a projected one. Undefined for the other kinds. */
export function projectionOf({ secret, configMap, downwardAPI, projected }: Volume): Projection | undefined {
  const mode = (secret ?? configMap ?? downwardAPI ?? projected)?.defaultMode ?? DEFAULT_MODE;
  if (secret) return { mode, sources: [{ secret: { ...secret, name: secret.secretName } }] };
  if (configMap) return { mode, sources: [{ configMap }] };
  if (downwardAPI) return { mode, sources: [{ downwardAPI }] };
  return projected && { mode, sources: projected.sources ?? [] };
}

export function secretValues({ data }: Secret): Map<string, Buffer> {
  return new Map(decoded(data, "base64"));
}

export function configMapValues({ data, binaryData }: ConfigMap): Map<string, Buffer> {
  return new Map([...decoded(data, "utf8"), ...decoded(binaryData, "base64")]);
}

function decoded(map: StringMap | undefined, encoding: BufferEncoding): [string, Buffer][] {
  return Object.entries(map ?? {}).map(([key, value]) => [key, Buffer.from(`${value ?? ""}`, encoding)]);
}

/** `values` is undefined if the object does not exist. */
export function projectKeys(
  description: string,
  { items, optional }: KeyProjection,
  values: ReadonlyMap<string, Buffer> | undefined,
  defaultMode: number,
): ProjectedFile[] {
  if (!values && !optional) throw new Error(`${description} does not exist`);
  if (!items?.length)
    return [...(values ?? [])].map(([key, data]) => [checkedName("key", key, dataKey), { data, mode: defaultMode }]);
  return items.flatMap(({ key = "", path = "", mode }): ProjectedFile[] => {
    const data = values?.get(key);
    if (!data && !optional) throw new Error(`${description} has no key ${JSON.stringify(key)}`);
    return data ? [[path, { data, mode: mode ?? defaultMode }]] : [];
  });
}

export function projectDownwardApi(
  source: VolumeProjection["downwardAPI"],
  metadata: ObjectMeta,
  defaultMode: number,
): ProjectedFile[] {
  return (source?.items ?? []).map(({ path = "", fieldRef, mode }) => {
    const text = formatField(metadata, fieldRef?.fieldPath ?? "");
    if (text === undefined) throw new Error(`${JSON.stringify(path)} asks for something other than the pod's metadata`);
    return [path, { data: Buffer.from(text), mode: mode ?? defaultMode }];
  });
}

function formatField(metadata: ObjectMeta, fieldPath: string): string | undefined {
  const [, field, key] = /^metadata\.(\w+)(?:\['(.+)'\])?$/.exec(fieldPath) ?? [];
  if (field === "name" || field === "namespace" || field === "uid") return metadata[field];
  if (field !== "labels" && field !== "annotations") return undefined;
  const map = metadata[field] ?? {};
  if (key !== undefined) return own(map, key) ?? "";
  const keys = Object.keys(map).sort();
  return keys.map((each) => `${each}=${goQuoted(own(map, each) ?? "")}`).join("\n");
}

const ESCAPES = new Map([...'\x07\b\f\n\r\t\v"\\'].map((character, i) => [character, `\\${'abfnrtv"\\'[i]}`]));

/** Readers of these files expect Go's string literals. */
function goQuoted(text: string): string {
  const escaped = (character: string): string => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return ESCAPES.get(character) ?? `\\${letter}${code.toString(16).padStart(width, "0")}`;
  };
  return `"${text.replace(/["\\]|(?! )[\p{C}\p{Z}]/gu, escaped)}"`;
}
