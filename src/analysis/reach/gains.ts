// What has been gained so far, and by which step.
import { memoized } from "../../base/collections.ts";
import type { Gain, IdentityGain } from "./steps.ts";

export class Gains {
  /** Those in which some Secret was gained. "" is all of them. */
  readonly secretNamespaces = new Set<string>();
  /** The subject itself has the step 0. */
  readonly #steps = new Map<string, number>();
  readonly #secretNames = new Map<string, Set<string>>();

  add(gain: Gain, step: number): void {
    this.#steps.set(keysOf(gain).at(-1) ?? "", step);
    if (gain.kind !== "secrets") return;
    this.secretNamespaces.add(gain.namespace);
    if (gain.name === undefined) return;
    this.#secretNames.set(gain.namespace, (this.#secretNames.get(gain.namespace) ?? new Set<string>()).add(gain.name));
  }

  /** The first step that gained this, or something that includes it. */
  stepOf(gain: Gain): number | undefined {
    const first = keysOf(gain).reduce((least, key) => Math.min(least, this.#steps.get(key) ?? least), Infinity);
    return first === Infinity ? undefined : first;
  }

  /** The Secrets that were gained one by one. */
  secretNamesIn(namespace: string): Iterable<string> {
    return this.#secretNames.get(namespace) ?? [];
  }
}

/** The keys of the gains that include this one. Its own comes last. */
function keysOf(gain: Gain): string[] {
  if (gain.kind === "identity") return identityKeys(gain);
  const part = gain.kind === "secrets" ? gain.name : gain.role && `${gain.role.kind}/${gain.role.name}`;
  const wholes = [`${gain.kind}/`, `${gain.kind}/${gain.namespace}`];
  return part === undefined ? wholes : [...wholes, `${gain.kind}//${part}`, `${gain.kind}/${gain.namespace}/${part}`];
}

const identityKeys = memoized(({ user, impersonated }: IdentityGain): string[] => {
  const key = JSON.stringify([user.username, user.groups]);
  return impersonated ? [key, `as ${key}`] : [key];
});
