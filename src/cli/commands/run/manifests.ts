// What `kubevouch run` applies before the command starts.
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import type { TestServerOptions } from "../../../testing/types.ts";
import { blindSpotLines } from "../../shared/blind-spots.ts";
import { plainText, printNote } from "../../shared/report.ts";
import { type SourceFlags, toSources } from "../../shared/source-flags.ts";
import { renderToApply } from "../../shared/to-apply.ts";

/** Plain manifests stay paths, so that a refusal names its file and line. */
export async function manifestsToApply(flags: SourceFlags): Promise<TestServerOptions["manifests"]> {
  const options = { ...toSources(flags), usedOptions: new Set<string>() };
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
