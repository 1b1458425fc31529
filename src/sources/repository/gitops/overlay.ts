// Builds a folder with the fields that Flux or Argo CD write into its kustomization.
import type { JsonObject } from "../../../base/json.ts";
import type { Manifest } from "../../manifests/objects.ts";
import type { Delivery } from "./delivery.ts";

/** Fields that are absent or empty are left out. A folder without a kustomization is read with all below it. */
export async function buildFolder(
  delivery: Delivery,
  folder: string,
  fields: JsonObject,
): Promise<readonly Manifest[]> {
  const given = Object.entries(fields).filter(([, value]) => value && Object.keys(value).length > 0);
  const overlay = given.length > 0 ? Object.fromEntries(given) : undefined;
  return delivery.accept(await delivery.renderFolder(folder, { overlay, recurse: true }));
}

/** The components that exist. A missing one is a gap unless it is to be ignored. */
export function findComponents(delivery: Delivery, folder: string, paths: string[], ignoreMissing: unknown): string[] {
  return paths.filter((path) => {
    const found = delivery.checkout.findFolder(path, folder);
    if (found) delivery.dependOnPath(found);
    else if (!ignoreMissing) delivery.miss(`its component ${path} is not in the repository`);
    return found;
  });
}
