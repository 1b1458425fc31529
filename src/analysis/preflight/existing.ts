// What follows for an install from the objects that a live cluster has, and from those that it lacks.
import { distinct } from "../../base/collections.ts";
import { resourceId } from "../../model/objects.ts";
import { type Destination, keyOf } from "./objects.ts";
import { ask, type Existing, type Install, type Script, type Step } from "./steps.ts";

/** An object that exists is patched even by a first install, and one that was deleted is made again by an upgrade. */
export function withExisting(script: Script, { method }: Install<Destination>, existing: Existing | undefined): Script {
  const earlier = new Set(writtenBy(script.before).map(keyOf));
  const asks = distinct(writtenBy(script.steps), keyOf).flatMap((target): Step[] => {
    const found = existing?.get(keyOf(target));
    if (found) return method === "apply" && !earlier.has(keyOf(target)) ? [ask("write", "patch", target, target)] : [];
    const name = method === "server-side" ? target.name : "";
    return found === null && earlier.has(keyOf(target)) ? [ask("write", "create", { ...target, name }, target)] : [];
  });
  return { ...script, steps: [...asks, ...script.steps] };
}

export function unseenWarnings({ steps }: Script, existing: Existing | undefined): string[] {
  const unseen = writtenBy(steps).filter((each) => each.name && !each.guessed && existing?.has(keyOf(each)) === false);
  const resources = distinct(unseen.map(({ group, resource }) => resourceId(group, resource)));
  return resources.length > 0
    ? [`these could not be listed, so the install's are taken to be new: ${resources.join(", ")}`]
    : [];
}

export function writtenBy(steps: readonly Step[]): Destination[] {
  return steps.flatMap((step) => (step.type === "write" ? step.target : []));
}
