// The annotations that have a meaning on a pod or a template.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { isJsonObject, own, tryParseJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../../model/causes.ts";
import type { NameRule } from "../../../model/names.ts";
import type { StringMap } from "../../../model/objects.ts";
import { containersOf, MIRROR_ANNOTATION, type PodSpec, type Profile } from "../../../model/types/pod.ts";
import { nameCause } from "../../../registry/metadata.ts";
import { descendingPath } from "./paths.ts";
import { tolerations } from "./scheduling.ts";

export const APP_ARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
const TOLERATIONS = "scheduler.alpha.kubernetes.io/tolerations";
const LOCALHOST = "localhost/";
const PROFILE_FORMS = "must be runtime/default, unconfined or localhost/<name>";

const deletionCost: NameRule = (text) =>
  /^(?:0|-\d+|[1-9]\d*)$/.test(text) && (Number(text) | 0) === Number(text) ? undefined : "must be a 32-bit integer";

const seccompName: NameRule = (text) => {
  if (text.startsWith(LOCALHOST)) return descendingPath(text.slice(LOCALHOST.length));
  return ["runtime/default", "docker/default", "unconfined"].includes(text) ? undefined : PROFILE_FORMS;
};

const appArmorName: NameRule = (text) =>
  text.startsWith(LOCALHOST) || ["", "runtime/default", "unconfined"].includes(text) ? undefined : PROFILE_FORMS;

export function* validatePodAnnotations(annotations: StringMap, spec: PodSpec, field: string): Causes {
  let names: Set<string | undefined> | undefined;
  for (const [key, value] of Object.entries(annotations)) {
    const at = `${field}[${key}]`;
    if (key === MIRROR_ANNOTATION && !spec.nodeName) yield invalidValue(at, value, "a mirror pod needs spec.nodeName");
    if (key === TOLERATIONS && value) yield* validateTolerationsText(value, at);
    if (key === DELETION_COST) yield* nameCause(at, value, deletionCost);
    if (key === POD_SECCOMP || key.startsWith(SECCOMP_PREFIX)) yield* nameCause(at, value, seccompName);
    if (!key.startsWith(APP_ARMOR_PREFIX)) continue;
    yield* nameCause(at, value, appArmorName);
    names ??= new Set(Array.from(containersOf(spec, ""), ([{ name }]) => name));
    const name = key.slice(APP_ARMOR_PREFIX.length);
    if (!names.has(name)) yield invalidValue(at, name, "container not found");
  }
}

/** Go reads the JSON's field names in any case, and null as nothing. */
function* validateTolerationsText(text: string, field: string): Causes {
  const list = tryParseJson(text);
  if (list === null) return;
  if (!Array.isArray(list) || !list.every(isJsonObject))
    return yield invalidValue(field, text, "must be a JSON list of tolerations");
  const items = list.map((item) => {
    const fields = new Map(Object.entries(item).map(([name, value]) => [name.toLowerCase(), value ?? undefined]));
    const [key, operator, value, effect] = ["key", "operator", "value", "effect"].map((name) => {
      const given = fields.get(name);
      return typeof given === "string" ? given || undefined : undefined;
    });
    return { key, operator, value, effect, tolerationSeconds: fields.get("tolerationseconds") as number | undefined };
  });
  yield* tolerations(items, field);
}

/**
 * A profile that is given both as an annotation and as a field must be the same in both. In a pod, but not in a
 * template, a container's AppArmor annotation overrides the profile of the whole pod.
 */
export function* validateProfilesAgree(annotations: StringMap, spec: PodSpec, field: string, isPod: boolean): Causes {
  function* compare(key: string, profile: Profile | undefined, at: string): Causes {
    const text = own(annotations, key);
    if (profile && text !== undefined && (text === "docker/default" ? "runtime/default" : text) !== asText(profile))
      yield forbiddenField(at, `must match the annotation ${key}`);
  }
  const { seccompProfile, appArmorProfile } = spec.securityContext ?? {};
  yield* compare(POD_SECCOMP, seccompProfile, `${field}.securityContext.seccompProfile`);
  for (const [{ name, securityContext }, at] of containersOf(spec, field)) {
    const appArmor = securityContext?.appArmorProfile ?? (isPod ? undefined : appArmorProfile);
    yield* compare(SECCOMP_PREFIX + name, securityContext?.seccompProfile, `${at}.securityContext.seccompProfile`);
    yield* compare(APP_ARMOR_PREFIX + name, appArmor, `${at}.securityContext.appArmorProfile`);
  }
}

function asText({ type, localhostProfile }: Profile): string {
  if (type === "Localhost") return LOCALHOST + localhostProfile;
  return type === "Unconfined" ? "unconfined" : "runtime/default";
}
