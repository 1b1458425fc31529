// Builds the explorer's HTML: the bundled page, with the inventories and their answers embedded as JSON.
import { readFile } from "node:fs/promises";
import { DATA_ELEMENT, type PageData } from "../../../analysis/explorer/page-data.ts";
import { SECOND, systemClock } from "../../../base/clock.ts";
import { unicodeEscape } from "../../../base/text.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { refuseRepeatedStdin, STANDARD_INPUT } from "../../../sources/manifests/files.ts";
import { readAccessRules } from "../../questions/access-rules.ts";
import {
  loadRoots,
  printSourceWarnings,
  readsCluster,
  refuseIdleFlags,
  type SourceFlags,
} from "../../questions/source-flags.ts";
import { printNote } from "../../shared/report.ts";
import { answerRoots } from "./answers.ts";

export interface PageFlags extends SourceFlags {
  readonly apiAudiences?: readonly string[];
  readonly rules?: string;
  readonly suggestTimeout?: number;
}

/** Shorter than that of `check`, since somebody waits for the page. */
const SUGGEST_TIMEOUT = 10 * SECOND;
/** Beyond this the overview can take long enough to look like a hang. */
const MANY_OBJECTS = 5000;

export async function buildPage(flags: PageFlags): Promise<string> {
  refuseIdleFlags(flags);
  refuseRepeatedStdin([...(flags.filename ?? []), flags.rules ?? ""]);
  const rules = flags.rules === undefined ? undefined : await readAccessRules(flags.rules);
  const inventories = await loadRoots(flags);
  const now = systemClock.now();
  printSourceWarnings(inventories);
  const apiAudiences = apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences });
  const count = inventories.reduce((sum, { items }) => sum + items.length, 0);
  if (count > MANY_OBJECTS) printNote(`Working out what each subject and node reaches among ${count} objects…`);
  const { suggestTimeout = SUGGEST_TIMEOUT } = flags;
  const data: PageData = {
    ...answerRoots(inventories, { rules, apiAudiences, now, suggestTimeout }),
    apiAudiences,
    sources: await describeSources(flags),
    readAt: new Date(now).toISOString(),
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
  const { endpoint } = (await import("../../questions/source-cluster.ts")).chosenContext(flags);
  return [`the cluster at ${new URL(endpoint.server).host}`, ...files];
}
