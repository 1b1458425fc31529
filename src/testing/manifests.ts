import { fileURLToPath } from "node:url";
import { extractObjectsFromValue, type Manifest } from "../sources/manifests/objects.ts";
import type { TestServerOptions } from "./types.ts";

/** An error names an object by its place in the list, as `manifests:1` for the first. */
export async function manifestsOf(given: TestServerOptions["manifests"] = []): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const [index, entry] of [given].flat().entries()) {
    const path = entry instanceof URL ? fileURLToPath(entry) : entry;
    if (typeof path === "string")
      found.push(await (await import("../sources/manifests/manifests.ts")).readManifests([path]));
    else found.push(extractObjectsFromValue(entry, "manifests", index + 1));
  }
  return found.flat();
}
