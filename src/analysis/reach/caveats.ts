// What an answer of `reach` says beside its steps, as text for people: the ways that admission closed, the rights that
// were not followed, and the policies that were not judged. Long lists are cut, and the JSON has them whole.
import { grouped } from "../../base/collections.ts";
import { firstFew } from "../../base/phrases.ts";
import { objectText, quotedList } from "../shared/rule-text.ts";
import { splitResource } from "./rights/granted.ts";
import type { HeldRight, NotFollowed } from "./rights/index.ts";
import type { ClosedWay } from "./steps.ts";
import { STEP_LABELS } from "./text.ts";

const MAX_NAMED = 4;

/** A line for each policy or level, such as `Pod Security "baseline" refuses to let it …, in namespace shop`. */
export function closedTexts(ways: readonly ClosedWay[], limit = MAX_NAMED): string[] {
  const byStep = [...grouped(ways, ({ by, kind }) => JSON.stringify([by, kind])).values()].map((alike) => {
    const [{ by, kind }] = alike as [ClosedWay];
    return { by: closerText(by), step: STEP_LABELS[kind], place: placeText(alike, limit) };
  });
  return [...grouped(byStep, ({ by, place }) => `${by}${place && ` ${place}`}`)].map(
    ([lead, alike]) => `${lead}: ${alike.map(({ step }) => step).join("; ")}`,
  );
}

export function closerText(by: ClosedWay["by"]): string {
  return by.kind === "PodSecurity" ? `Pod Security level ${by.level}` : `${by.kind} ${by.name} (binding ${by.binding})`;
}

/** Such as `services, endpoints in namespace shop`. The verbs are left to `rightText`. */
export function resourcesText(rights: readonly HeldRight[]): string {
  const short = ({ resource, names }: HeldRight): string => {
    const { plural, group, subresource } = splitResource(resource);
    // A custom resource is known only by its group.
    const isPlain = !resource.startsWith("/") && (group.endsWith(".k8s.io") || !group.includes(".")) && group !== "*";
    const text = isPlain && plural !== "*" ? plural + (subresource && `/${subresource}`) : resource;
    return names
      ? `${text} ${firstFew(
          names.map((name) => JSON.stringify(name)),
          MAX_NAMED,
          " ",
        )}`
      : text;
  };
  return `${firstFew([...new Set(rights.map(short))], MAX_NAMED)} ${placeText(rights) || "in the cluster"}`;
}

/** Such as `create, patch on services named "web" in namespace shop`. */
export function rightText({ verbs, resource, names, namespace }: HeldRight): string {
  const limits = `${names ? ` named ${quotedList(names)}` : ""}${namespace && ` in namespace ${namespace}`}`;
  return `${verbs.join(", ")} on ${resource}${limits}`;
}

export function objectsText({ objects }: NotFollowed, limit = MAX_NAMED): string {
  const texts = objects.map((object) => (object.name ? objectText(object) : "a node that the sources do not name"));
  return firstFew(texts, limit);
}

export function unjudgedText(policies: readonly string[], limit = MAX_NAMED): string {
  return `Not judged, and may close a way that is shown: ${firstFew(policies, limit)}`;
}

/** Empty if one of them holds for the whole cluster. */
export function placeText(places: readonly { readonly namespace: string }[], limit = MAX_NAMED): string {
  const namespaces = [...new Set(places.map(({ namespace }) => namespace))];
  if (namespaces.includes("")) return "";
  return `in namespace${namespaces.length > 1 ? "s" : ""} ${firstFew(namespaces, limit)}`;
}
