// What a HelmRelease of Flux installs.
import { createHash } from "node:crypto";
import { isJsonObject, type JsonObject, own, setOwn } from "../../../base/json.ts";
import { fieldAt, listAt, mapAt, mapsAt, textAt, textsAt } from "../../carriers/fields.ts";
import type { Manifest } from "../../manifests/objects.ts";
import type { HelmRelease } from "../renderer.ts";
import { type Delivery, withDefaultNamespace, withLabels } from "./delivery.ts";
import { entriesOf, type Located, locate, noteLeftOut, SOURCE_GROUP } from "./flux-sources.ts";

const KNOWN_FIELDS = [
  ...["chart", "chartRef", "releaseName", "targetNamespace", "storageNamespace", "kubeConfig", "commonMetadata"],
  ...["values", "valuesFrom", "postRenderers", "install", "upgrade", "test", "rollback", "uninstall"],
  ...["suspend", "serviceAccountName", "persistentClient", "driftDetection", "waitStrategy"],
];
const MAX_RELEASE_NAME_LENGTH = 53;
const NAME_HASH_LENGTH = 12;

export async function applyHelmRelease(delivery: Delivery): Promise<readonly Manifest[]> {
  const { spec } = delivery;
  delivery.missUnknownFields(spec, KNOWN_FIELDS, "spec");
  const { chart, namespace: chartNamespace } = readChartSpec(delivery);
  const located = locate(delivery, mapAt(chart, "sourceRef"), textAt(chart, "chart") ?? ".", chartNamespace);
  const given = readValues(delivery);
  if (!located) return [];
  const values = mergeValues(readChartDefaults(delivery, chart, located), given.values ?? {});
  if (spec.kubeConfig) {
    delivery.dependOnPath(located.path);
    delivery.miss("it is installed in another cluster", "ask about its chart by itself");
    return [];
  }
  const changesMoreThanImages = (renderer: JsonObject) =>
    Object.keys({ ...renderer, ...mapAt(renderer, "kustomize") }).some(
      (key) => key !== "kustomize" && key !== "images",
    );
  if (mapsAt(spec, "postRenderers").some(changesMoreThanImages)) delivery.miss("its post-renderers were not run");
  const namespace = textAt(spec, "targetNamespace") ?? delivery.namespace;
  const release = { ...given, values, name: releaseName(delivery), namespace };
  const manifests = delivery.accept(await delivery.renderChart(located.path, release));
  noteLeftOut(delivery, located, manifests);
  return withLabels(withDefaultNamespace(manifests, namespace), mapAt(spec, "commonMetadata.labels"));
}

/** The spec of a HelmChart, and the namespace in which its source is looked for. */
function readChartSpec(delivery: Delivery): { chart: JsonObject; namespace: string } {
  const ref = mapAt(delivery.spec, "chartRef");
  const namespace = textAt(ref, "namespace") ?? delivery.namespace;
  if (!ref.kind) return { chart: mapAt(delivery.spec, "chart.spec"), namespace };
  const helmChart = ref.kind === "HelmChart" && delivery.find(`HelmChart.${SOURCE_GROUP}`, ref.name, namespace);
  return { chart: helmChart ? mapAt(helmChart, "spec") : { sourceRef: ref }, namespace };
}

function releaseName({ spec, manifest }: Delivery): string {
  const name =
    textAt(spec, "releaseName") ??
    [textAt(spec, "targetNamespace") ?? [], manifest.object.metadata.name].flat().join("-");
  if (name.length <= MAX_RELEASE_NAME_LENGTH) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, NAME_HASH_LENGTH);
  return `${name.slice(0, MAX_RELEASE_NAME_LENGTH - NAME_HASH_LENGTH - 1)}-${hash}`;
}

/** `valuesFiles` take the place of the chart's own values.yaml, so whatever only that has is unset. */
function readChartDefaults(delivery: Delivery, chart: JsonObject, located: Located): JsonObject {
  const names = [...[textAt(chart, "valuesFile") ?? []].flat(), ...textsAt(chart, "valuesFiles")];
  const files = names.flatMap((name) => {
    const file = delivery.checkout.findFile(name, located.top);
    if (!file && !chart.ignoreMissingValuesFiles) delivery.miss(`its values file ${name} is not in the repository`);
    return file ?? [];
  });
  if (files.length === 0) return {};
  const ownFile = delivery.checkout.findFile("values.yaml", located.path);
  const values = files.map((file) => delivery.readMap(file)).reduce(mergeValues);
  return unsetOthers(values, ownFile ? delivery.readMap(ownFile) : {});
}

function unsetOthers(values: JsonObject, defaults: JsonObject): JsonObject {
  const result = { ...values };
  for (const [key, fallback] of Object.entries(defaults)) {
    const value = own(values, key);
    if (isJsonObject(fallback) && (value === undefined || isJsonObject(value)))
      setOwn(result, key, unsetOthers(value ?? {}, fallback));
    else if (value === undefined) setOwn(result, key, null);
  }
  return result;
}

function readValues(delivery: Delivery): Pick<HelmRelease, "values" | "set" | "setString"> {
  const [set, setString, targets]: [string[], string[], string[]] = [[], [], []];
  let values: JsonObject = {};
  // Helm applies `--set` last, and Flux's releases differ in whether a later value overrides a target path.
  const layOver = (later: JsonObject) => {
    const contested = targets.find((path) => fieldAt(later, path.replace(/\[.*/, "")) !== undefined);
    if (contested) delivery.miss(`the value ${contested} is set twice`, "set it in one place");
    values = mergeValues(values, later);
  };
  for (const ref of listAt(delivery.spec, "valuesFrom").filter(isJsonObject)) {
    const text = readReference(delivery, ref);
    const path = textAt(ref, "targetPath");
    if (text === undefined) continue;
    if (path === undefined) layOver(delivery.parseMap(text, `what ${ref.kind} ${ref.name} holds`));
    else if (ref.literal) setString.push(`${path}=${escapeSetValue(text)}`);
    else if (/^(["']).*\1$/s.test(text)) setString.push(`${path}=${text.replace(/^["']+|["']+$/g, "")}`);
    else set.push(`${path}=${text}`);
    if (path !== undefined) targets.push(path);
  }
  layOver(mapAt(delivery.spec, "values"));
  return { values, set, setString };
}

function readReference(delivery: Delivery, ref: JsonObject): string | undefined {
  const key = textAt(ref, "valuesKey") ?? "values.yaml";
  const source = delivery.find(`${ref.kind}.`, ref.name);
  const entries = source && entriesOf(source);
  const named = `its values in ${ref.kind} ${ref.name}`;
  // Even an optional source may exist in the cluster.
  if (!entries) delivery.miss(`${named} are in no source`, `add that ${ref.kind} to the sources`);
  else if (entries.has(key) && entries.get(key) === undefined) delivery.miss(`${named} are encrypted`);
  else if (!entries.has(key) && !ref.optional) delivery.miss(`${named} have no key ${key}`, "correct valuesKey");
  return entries?.get(key);
}

/** So that `--set-string` takes the text as it is. */
export function escapeSetValue(text: string): string {
  return text.replace(/[\\,[\]{}]/g, "\\$&");
}

/** As Helm lays values over others: maps are merged, and anything else is replaced. */
export function mergeValues(under: JsonObject, over: JsonObject): JsonObject {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = own(under, key);
    setOwn(merged, key, isJsonObject(old) && isJsonObject(value) ? mergeValues(old, value) : value);
  }
  return merged;
}
