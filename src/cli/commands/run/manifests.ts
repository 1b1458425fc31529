// What `kubevouch run` applies before the command starts.
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import type { TestServerOptions } from "../../../testing/types.ts";
import { blindSpotLines } from "../../questions/blind-spots.ts";
import { type SourceFlags, toSources } from "../../questions/source-flags.ts";
import { renderToApply } from "../../questions/to-apply.ts";
import { plainText, printNote } from "../../shared/report.ts";

/** Plain manifests stay paths, so that a refusal names its file and line. */
export async function manifestsToApply(
  flags: SourceFlags,
  renderedFiles?: Set<string>,
): Promise<TestServerOptions["manifests"]> {
  const options = { ...toSources(flags), usedOptions: new Set<string>(), renderedFiles };
  const entries: (string | object)[] = [];
  for (const path of options.paths) {
    const rendered = await renderToApply(path, options);
    for (const entry of rendered?.manifests.map(({ object }) => object) ?? [path]) entries.push(entry);
    for (const line of blindSpotLines(rendered?.blindSpots ?? [], `Of ${path}, this is not applied as it would be:`))
      printNote(plainText(line));
  }
  refuseIdleOptions(options, options.usedOptions);
  return entries;
}
