// Renders a chart as `helm install` or `helm upgrade` would in a cluster, which `helm template` alone does not.
import { blindSpotAt } from "../inventory/blind-spots.ts";
import type { Manifest } from "../manifests/objects.ts";
import { askedApis, grantOf, isRbac, mentions, type Template } from "./chart-branches.ts";
import { textOf } from "./documents.ts";
import type { StagedChart } from "./helm.ts";
import type { Installation, Rendered } from "./renderer.ts";

const ACTION = /\{\{(?:(?!\{\{).)*?\}\}/gs;
const CHANGING = /\.Release\.Revision\b|\b(?:now|uuidv4|rand[A-Z]\w*)\b/;
/** Strings are matched too, so that nothing in them is replaced. */
const TERM = /"(?:\\.|[^"\\])*"|`[^`]*`|(?<![\w$.)])(?:now|[\w$.]*\.Release\.Revision)\b/g;

type Render = (chart: StagedChart, flags: readonly string[]) => Promise<readonly Manifest[]>;

export async function renderInstall(
  chart: StagedChart,
  templates: readonly Template[],
  { apis, hasAllApis, isUpgrade }: Installation,
  render: Render,
): Promise<Rendered> {
  const revision = isUpgrade ? 2 : 1;
  const renderWith = (served: readonly string[], number: number): Promise<readonly Manifest[]> =>
    render(atRevision(chart, number), [
      ...(isUpgrade ? ["--is-upgrade"] : []),
      ...served.map((api) => `--api-versions=${api}`),
    ]);
  const served = mentions(templates, /\.APIVersions\b/) ? apis : [];
  const first = await renderWith(served, revision);
  const again = mentions(templates, CHANGING) ? await renderWith(served, revision + 1) : first;
  const lasting = new Set(again.map(placeOf));
  const manifests = first.map((each) => (lasting.has(placeOf(each)) ? each : { ...each, hasChangingName: true }));

  const ownGroups = first.flatMap(({ object }) =>
    object.kind === "CustomResourceDefinition" ? String(object.metadata.name).replace(/^[^.]*\./, "") : [],
  );
  const unknown = askedApis(templates).filter((api) => {
    const [group = ""] = api.split("/");
    return !apis.includes(api) && (ownGroups.includes(group) || (!hasAllApis && mayBeAdded(group, apis)));
  });
  const other = unknown.length > 0 ? await renderWith([...served, ...unknown], revision) : [];
  const known = new Set(first.map(essenceOf));
  const changing = new Set(manifests.filter((each) => each.hasChangingName).map(templateOf));
  const blindSpots = other
    .filter((each) => !known.has(essenceOf(each)) && !changing.has(templateOf(each)))
    .map((each) => {
      const { kind, metadata } = each.object;
      const message = `the chart makes the ${kind} ${metadata.name} otherwise, or only, where the cluster serves an API that it asks about`;
      const fix = "give the cluster with --context, or that API's CRDs with -f";
      return blindSpotAt(each, { type: "unrendered", message, fix }, essenceOf(each));
    });
  return { manifests, blindSpots };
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
