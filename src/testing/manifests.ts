import { fileURLToPath } from "node:url";
import { messageOf, UsageError } from "../model/usage-error.ts";
import { type Manifest, objectsIn } from "../sources/objects.ts";
import type { TestServerOptions } from "./types.ts";

/** An error names an object by its place in the list, as `manifests:1` for the first. */
export async function manifestsOf(given: TestServerOptions["manifests"] = []): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const [index, entry] of [given].flat().entries()) {
    const path = entry instanceof URL ? fileURLToPath(entry) : entry;
    if (typeof path === "string") found.push(await (await import("../sources/manifests.ts")).readManifests([path]));
    else found.push(manifestsIn(entry, index + 1));
  }
  return found.flat();
}

function manifestsIn(entry: unknown, line: number): Manifest[] {
  const document = { value: asSent(entry, line), line, itemLines: [], ruleLines: new Map(), duplicateFields: [] };
  return objectsIn(document, "manifests");
}

/** A copy, as a client would send it: without what is undefined, and with dates as text. */
function asSent(entry: unknown, line: number): unknown {
  try {
    return JSON.parse(JSON.stringify(entry ?? null));
  } catch (thrown) {
    throw new UsageError(`manifests:${line}: this is not JSON: ${messageOf(thrown)}`);
  }
}
