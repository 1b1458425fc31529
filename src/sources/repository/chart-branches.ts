// `helm template` sees no cluster. This finds where a chart could grant more in one.

import { gunzipSync } from "node:zlib";
import { distinct } from "../../base/collections.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { sortedJson } from "../../wire/fields/field-set.ts";
import { blindSpot, blindSpotAt } from "../inventory/blind-spots.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import type { Manifest } from "../manifests/objects.ts";
import { textOf } from "./documents.ts";
import type { StagedChart } from "./helm.ts";
import type { Inputs } from "./repository.ts";

const MAX_ARCHIVE_BYTES = 2 ** 27;
const WRITES_RBAC = /\bkind["']?:.*Role|\broleRef\b/;
const CALLS_LOOKUP = /(?:\{\{-?|[(|=]|\b(?:if|with|range))\s*lookup\s/;
const API_VERSION = /["`]([a-z\d.-]+\/v\d\w*(?:\/\w+)?|v1\/\w+)["`]/g;
export const WITH_MORE_APIS = "where the cluster serves an API that it asks about";

export interface Template {
  readonly path: string;
  readonly text: string;
}

export function lookupSpots(templates: readonly Template[], inputs: Inputs, release: unknown): BlindSpot[] {
  return lookingUp(templates).map(({ path }) => {
    const message = "this template writes RBAC and uses lookup, so it may grant more in a cluster";
    const fix = "exclude the chart, and add the output of `helm template --dry-run=server` with -f";
    const place = { file: inputs.repository.shown(path), line: 1 };
    return blindSpot({ type: "unrendered", ...place, message, fix }, [inputs.digest(), release]);
  });
}

/** `renderWith` renders the same release with more flags, and gives undefined if that fails. */
export async function branchSpots(
  templates: readonly Template[],
  manifests: readonly Manifest[],
  renderWith: (flags: readonly string[]) => Promise<readonly Manifest[] | undefined>,
): Promise<BlindSpot[]> {
  const spots: BlindSpot[] = [];
  const known = new Set(manifests.filter(isRbac).map(grantOf));
  for (const { flags, when } of otherConditions(templates))
    for (const manifest of (await renderWith(flags))?.filter(isRbac) ?? []) {
      if (known.has(grantOf(manifest))) continue;
      known.add(grantOf(manifest));
      const { kind, metadata } = manifest.object;
      const message = `the chart makes the ${kind} ${metadata.name} otherwise, or only, ${when}`;
      const fix = `exclude the chart, and add the output of \`helm template ${flags[0]?.split("=")[0]}\` with -f`;
      spots.push(blindSpotAt(manifest, { type: "unrendered", message, fix }, grantOf(manifest)));
    }
  return spots;
}

/** A values file that lies in a chart, such as `values-prod.yaml`, is likely to be what some cluster gets. */
export function otherValuesSpots(file: string, usual: readonly Manifest[], withFile: readonly Manifest[]): BlindSpot[] {
  const known = new Set(usual.filter(isRbac).map(grantOf));
  const further = withFile.filter((manifest) => isRbac(manifest) && !known.has(grantOf(manifest)));
  if (!further[0]) return [];
  const { kind, metadata } = further[0].object;
  const message = `with this values file, the chart makes the ${kind} ${metadata.name} otherwise, or only then`;
  const fix = "ask with --values and this file, or leave it out with --exclude";
  return [blindSpot({ type: "unrendered", file, line: 1, message, fix }, further.map(grantOf).sort())];
}

export function isRbac({ object }: Manifest): boolean {
  return Boolean(object.apiVersion?.startsWith(`${RBAC_GROUP}/`));
}

export function grantOf({ object }: Manifest): string {
  const { name, namespace, labels } = object.metadata;
  const aggregated = Object.entries(labels ?? {}).filter(([key]) => key.includes("aggregate"));
  return sortedJson({ ...object, metadata: { name, namespace, aggregated } });
}

export function mentions(templates: readonly Template[], sign: RegExp): boolean {
  return templates.some(({ text }) => sign.test(text));
}

/** The APIs of which a chart may ask whether the cluster serves them. */
export function askedApis(templates: readonly Template[]): string[] {
  if (!mentions(templates, /\.APIVersions\b/)) return [];
  return distinct(templates.flatMap(({ text }) => Array.from(text.matchAll(API_VERSION), ([, api = ""]) => api)));
}

function otherConditions(templates: readonly Template[]): { flags: string[]; when: string }[] {
  const flags = askedApis(templates).map((api) => `--api-versions=${api}`);
  return [
    ...(flags.length > 0 ? [{ flags, when: WITH_MORE_APIS }] : []),
    ...(mentions(templates, /\.Is(?:Upgrade|Install)\b/) ? [{ flags: ["--is-upgrade"], when: "on an upgrade" }] : []),
  ];
}

/** The templates that write RBAC and call `lookup`, themselves or through named templates. */
function lookingUp(templates: readonly Template[]): Template[] {
  const definitions = templates.flatMap(({ text }) => text.split(/\{\{-?\s*define\s+(?=")/).slice(1));
  const callers = new Set<string>();
  const looksUp = (text: string) =>
    CALLS_LOOKUP.test(text) ||
    [...text.matchAll(/(?:include|template)\s+("[^"]+")/g)].some(([, name]) => callers.has(name ?? ""));
  for (let size = -1; size < callers.size; ) {
    size = callers.size;
    for (const text of definitions) if (looksUp(text)) callers.add(/^"[^"]*"/.exec(text)?.[0] ?? "");
  }
  const found = templates.filter(({ text }) => WRITES_RBAC.test(text) && looksUp(text));
  return distinct(found, ({ path }) => path);
}

export function templatesOf({ sources }: StagedChart, inputs: Inputs): Template[] {
  return [...sources].flatMap(([staged, path]) => {
    if (staged.endsWith(".tgz")) return archivedTexts(inputs.read(path)).map((text) => ({ path, text }));
    return staged.includes("/templates/") ? [{ path, text: textOf(inputs.read(path)) }] : [];
  });
}

/** In a tar archive, zero bytes lie between the files. */
function archivedTexts(archive: Buffer): string[] {
  try {
    const texts = gunzipSync(archive, { maxOutputLength: MAX_ARCHIVE_BYTES }).toString().split(/\0+/);
    return texts.filter((text) => text.includes("{{"));
  } catch {
    // Helm has loaded the chart, so this archive is none of its subcharts.
    return [];
  }
}
