// Builds the explorer's HTML: the bundled page, with the inventory embedded as JSON.
import { readFile } from "node:fs/promises";
import { DATA_ELEMENT, type PageData, shareable } from "../../../analysis/explorer/page-data.ts";
import { overview } from "../../../analysis/overview/overview.ts";
import { AccessModel } from "../../../analysis/shared/access-model.ts";
import { unicodeEscape } from "../../../base/text.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { STANDARD_INPUT } from "../../../sources/manifests/files.ts";
import { printNote } from "../../shared/report.ts";
import { loadSources, readsCluster, refuseIdleFlags, type SourceFlags } from "../../shared/source-flags.ts";

export interface PageFlags extends SourceFlags {
  readonly apiAudiences?: readonly string[];
}

/** Beyond this the overview can take long enough to look like a hang. */
const MANY_OBJECTS = 5000;

export async function buildPage(flags: PageFlags): Promise<string> {
  refuseIdleFlags(flags);
  const whole = await loadSources(flags);
  const inventory = shareable(whole);
  const apiAudiences = apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences });
  const count = inventory.items.length;
  if (count > MANY_OBJECTS) printNote(`Working out what each subject and node reaches among ${count} objects…`);
  const data: PageData = {
    inventory,
    apiAudiences,
    overview: overview(new AccessModel(inventory), apiAudiences),
    sources: await describeSources(flags),
    readAt: new Date().toISOString(),
  };
  // This runs from the command's bundle, which the build puts beside the page.
  const template = await readFile(new URL("explorer.html", import.meta.url), "utf8");
  // Without a "<", no name can end the element or open a comment in it.
  const json = JSON.stringify(data).replaceAll("<", unicodeEscape);
  return template.replace(`id="${DATA_ELEMENT}">`, (opening) => opening + json);
}

async function describeSources(flags: SourceFlags): Promise<string[]> {
  const files = (flags.filename ?? []).map((path) => (path === "-" ? STANDARD_INPUT : path));
  if (!readsCluster(flags)) return files;
  const { endpoint } = (await import("../../shared/source-cluster.ts")).chosenContext(flags);
  return [`the cluster at ${new URL(endpoint.server).host}`, ...files];
}
