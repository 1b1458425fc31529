// Finds what the paths would apply, for each cluster that they describe.
import { readManifests } from "../manifests/manifests.ts";
import type { Rendered, RenderOptions } from "./renderer.ts";

/** All that one cluster would get. */
export interface Root extends Rendered {
  /** Its folder, relative to the path that was named. Undefined where the paths describe one cluster. */
  readonly name?: string;
}

/** There is always at least one. Objects of a kind that is not `needed` may come with their metadata alone. */
export async function readRoots(
  paths: readonly string[],
  _options: RenderOptions,
  needed?: (kind: string) => boolean,
): Promise<Root[]> {
  return [{ manifests: await readManifests(paths, needed), blindSpots: [] }];
}
