// Renders a chart as `helm install` or `helm upgrade` would in a cluster, which `helm template` alone does not.
import { UsageError } from "../../base/usage-error.ts";
import { blindSpot, blindSpotAt } from "../inventory/blind-spots.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import type { Manifest } from "../manifests/objects.ts";
import { askedApis, grantOf, isRbac, mentions, type Template, WITH_MORE_APIS } from "./chart-branches.ts";
import { textOf } from "./documents.ts";
import type { StagedChart } from "./helm.ts";
import { type Installation, MissingToolError, type Rendered } from "./renderer.ts";

const ACTION = /\{\{(?:(?!\{\{).)*?\}\}/gs;
const CHANGING = /\.Release\.Revision\b|\b(?:now|uuidv4|rand[A-Z]\w*)\b/;
/** Strings are matched too, so that nothing in them is replaced. */
const TERM = /"(?:\\.|[^"\\])*"|`[^`]*`|(?<![\w$.)])(?:now|[\w$.]*\.Release\.Revision)\b/g;

interface Variant {
  readonly isUpgrade: boolean;
  readonly revision: number;
  readonly apis: readonly string[];
}

type Render = (chart: StagedChart, flags: readonly string[]) => Promise<readonly Manifest[]>;

/** `file` is the chart's, as it is shown. */
export async function renderInstall(
  chart: StagedChart,
  file: string,
  templates: readonly Template[],
  installation: Installation,
  render: Render,
): Promise<Rendered> {
  const served = mentions(templates, /\.APIVersions\b/) ? installation.apis : [];
  const blindSpots: BlindSpot[] = [];
  const renderAs = ({ isUpgrade, revision, apis }: Variant): Promise<readonly Manifest[]> =>
    render(atRevision(chart, revision), [
      ...(isUpgrade ? ["--is-upgrade"] : []),
      ...apis.map((api) => `--api-versions=${api}`),
    ]);
  // Many charts fail an upgrade in which `lookup` does not find their password.
  const tryAs = (variant: Variant, when: string): Promise<readonly Manifest[] | undefined> =>
    renderAs(variant).catch((thrown) => {
      if (!(thrown instanceof UsageError) || thrown instanceof MissingToolError) throw thrown;
      const [message, fix] = [`the chart does not render ${when}: ${thrown.message}`, "give the values that it lacks"];
      blindSpots.push(blindSpot({ type: "unrendered", file, line: 1, message, fix }, when));
      return undefined;
    });

  const install = { isUpgrade: false, revision: 1, apis: served };
  const upgrade = { isUpgrade: true, revision: 2, apis: served };
  const upgraded = installation.isUpgrade ? await tryAs(upgrade, "as an upgrade") : undefined;
  const [variant, first] = upgraded ? [upgrade, upgraded] : [install, await renderAs(install)];

  const later = { ...variant, revision: variant.revision + 1 };
  const again = mentions(templates, CHANGING) ? await tryAs(later, "in a later revision") : undefined;
  const lasting = new Set((again ?? first).map(placeOf));
  const manifests = first.map((each) => (lasting.has(placeOf(each)) ? each : { ...each, hasChangingName: true }));

  const unknown = unknownApis(templates, first, installation);
  const withAll = { ...variant, apis: [...served, ...unknown] };
  const other = unknown.length > 0 ? await tryAs(withAll, WITH_MORE_APIS) : undefined;
  return { manifests, blindSpots: [...blindSpots, ...furtherObjectSpots(manifests, other ?? [])] };
}

/** Those that the chart asks about and that the cluster may serve unseen, or will by the chart's own CRDs. */
function unknownApis(
  templates: readonly Template[],
  manifests: readonly Manifest[],
  { apis, hasAllApis }: Installation,
): string[] {
  const ownGroups = manifests.flatMap(({ object }) =>
    object.kind === "CustomResourceDefinition" ? String(object.metadata.name).replace(/^[^.]*\./, "") : [],
  );
  return askedApis(templates).filter((api) => {
    const [group = ""] = api.split("/");
    return !apis.includes(api) && (ownGroups.includes(group) || (!hasAllApis && mayBeAdded(group, apis)));
  });
}

function furtherObjectSpots(usual: readonly Manifest[], other: readonly Manifest[]): BlindSpot[] {
  const known = new Set(usual.map(essenceOf));
  const changing = new Set(usual.filter((each) => each.hasChangingName).map(templateOf));
  return other
    .filter((each) => !known.has(essenceOf(each)) && !changing.has(templateOf(each)))
    .map((each) => {
      const { kind, metadata } = each.object;
      const message = `the chart makes the ${kind} ${metadata.name} otherwise, or only, ${WITH_MORE_APIS}`;
      const fix = "give the cluster with --context, or that API's CRDs with -f";
      return blindSpotAt(each, { type: "unrendered", message, fix }, essenceOf(each));
    });
}

/** No CRD can bring back an API that Kubernetes has removed, such as policy/v1beta1. */
function mayBeAdded(group: string, apis: readonly string[]): boolean {
  const isOfKubernetes = group.endsWith(".k8s.io") && apis.some((api) => api.startsWith(`${group}/`));
  return group.includes(".") && !isOfKubernetes;
}

/** `helm template` always gives the first revision, and two runs may fall in one second. Archives stay as they are. */
function atRevision(chart: StagedChart, revision: number): StagedChart {
  if (revision === 1) return chart;
  const replace = (term: string): string => {
    if (term === "now") return `(now | dateModify "${revision * 9001}h61s")`;
    return /^["`]/.test(term) ? term : String(revision);
  };
  const files = Array.from(chart.files, ([path, content]): [string, Buffer | string] => {
    const text = path.includes("/templates/") && typeof content !== "string" ? textOf(content) : "";
    return [path, CHANGING.test(text) ? text.replace(ACTION, (action) => action.replace(TERM, replace)) : content];
  });
  return { ...chart, files: new Map(files) };
}

function placeOf({ object: { kind, metadata } }: Manifest): string {
  return JSON.stringify([kind, metadata.namespace, metadata.name]);
}

function templateOf({ object, file, line }: Manifest): string {
  return JSON.stringify([object.kind, file, line]);
}

/** What of an object decides which permissions its installer needs. */
function essenceOf(manifest: Manifest): string {
  return isRbac(manifest) ? grantOf(manifest) : placeOf(manifest);
}
