// What a search has gained so far, and in which step. A wide gain includes the narrower ones: every Secret of a
// namespace includes each single one.
import { memoized } from "../../base/collections.ts";
import type { Gain, IdentityGain } from "./steps.ts";

export class Gains {
  /** The namespaces in which some Secret was gained. "" stands for all namespaces. */
  readonly secretNamespaces = new Set<string>();
  /** The nodes on which the attacker is root, each with the step that got there. */
  readonly nodes = new Map<string, number>();
  /** The id of the step that gained each key. The starting subject has the id 0. */
  readonly #steps = new Map<string, number>();
  readonly #secretNames = new Map<string, Set<string>>();

  add(gain: Gain, step: number): void {
    this.#steps.set(coveringKeys(gain).at(-1) ?? "", step);
    if (gain.kind === "node") this.nodes.set(gain.name, step);
    if (gain.kind !== "secrets") return;
    this.secretNamespaces.add(gain.namespace);
    if (gain.name === undefined) return;
    this.#secretNames.set(gain.namespace, (this.#secretNames.get(gain.namespace) ?? new Set<string>()).add(gain.name));
  }

  /** The first step that gained this, or something that includes it. */
  stepOf(gain: Gain): number | undefined {
    const first = coveringKeys(gain).reduce(
      (earliest, key) => Math.min(earliest, this.#steps.get(key) ?? earliest),
      Infinity,
    );
    return first === Infinity ? undefined : first;
  }

  /** The names of the Secrets that were gained singly, rather than with their whole namespace. */
  secretNamesIn(namespace: string): Iterable<string> {
    return this.#secretNames.get(namespace) ?? [];
  }
}

/** The keys of the gains that include this one. Its own comes last. */
function coveringKeys(gain: Gain): string[] {
  if (gain.kind === "identity") return identityKeys(gain);
  if (gain.kind === "node") return [`node/${gain.name}`];
  const part = gain.kind === "secrets" ? gain.name : gain.role && `${gain.role.kind}/${gain.role.name}`;
  const wholes = [`${gain.kind}/`, `${gain.kind}/${gain.namespace}`];
  return part === undefined ? wholes : [...wholes, `${gain.kind}//${part}`, `${gain.kind}/${gain.namespace}/${part}`];
}

const identityKeys = memoized(({ user, impersonated }: IdentityGain): string[] => {
  const key = JSON.stringify([user.username, user.groups]);
  return impersonated ? [key, `as ${key}`] : [key];
});
