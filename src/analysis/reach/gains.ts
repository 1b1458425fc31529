// What a search has gained so far, and in which step. A wide gain includes the narrower ones: every Secret of a
// namespace includes each single one.
import { memoized } from "../../base/collections.ts";
import type { Gain, IdentityGain, RightsGain, SecretGain } from "./steps.ts";

export class Gains {
  /** The namespaces in which some Secret was gained. "" stands for all namespaces. */
  readonly secretNamespaces = new Set<string>();
  /** The nodes on which the attacker is root, each with the step that got there. */
  readonly nodes = new Map<string, number>();
  /** The id of the step that gained each identity, by `gainKey`. The starting subject has the id 0. */
  readonly #identities = new Map<string, number>();
  readonly #secrets: StepsByPlace = new Map();
  readonly #rights: StepsByPlace = new Map();

  add(gain: Gain, step: number): void {
    if (gain.kind === "identity") this.#identities.set(gainKey(gain), step);
    else if (gain.kind === "node") this.nodes.set(gain.name, step);
    else {
      const places = gain.kind === "secrets" ? this.#secrets : this.#rights;
      places.set(gain.namespace, (places.get(gain.namespace) ?? new Map()).set(partOf(gain), step));
      if (gain.kind === "secrets") this.secretNamespaces.add(gain.namespace);
    }
  }

  /** The first step that gained this, or something that includes it. */
  stepOf(gain: Gain): number | undefined {
    if (gain.kind === "node") return this.nodes.get(gain.name);
    if (gain.kind === "identity") {
      const [own, impersonated] = identityKeys(gain);
      return earlier(this.#identities.get(own), gain.impersonated ? this.#identities.get(impersonated) : undefined);
    }
    const places = gain.kind === "secrets" ? this.#secrets : this.#rights;
    const [everywhere, here, part] = [places.get(""), places.get(gain.namespace), partOf(gain)];
    return earlier(
      earlier(everywhere?.get(undefined), everywhere?.get(part)),
      earlier(here?.get(undefined), here?.get(part)),
    );
  }

  /** The names of the Secrets that were gained singly, rather than with their whole namespace. */
  secretNamesIn(namespace: string): Iterable<string> {
    return [...(this.#secrets.get(namespace)?.keys() ?? [])].filter((name) => name !== undefined);
  }
}

/** By namespace, then by Secret or role. `undefined` is the whole namespace. */
type StepsByPlace = Map<string, Map<string | undefined, number>>;

/** Two gains are the same if their keys are. */
export function gainKey(gain: Gain): string {
  if (gain.kind === "identity") return identityKeys(gain)[gain.impersonated ? 1 : 0];
  return gain.kind === "node" ? `node/${gain.name}` : `${gain.kind}/${gain.namespace}/${partOf(gain) ?? ""}`;
}

function partOf(gain: SecretGain | RightsGain): string | undefined {
  return gain.kind === "secrets" ? gain.name : gain.role && `${gain.role.kind}/${gain.role.name}`;
}

function earlier(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || (b !== undefined && b < a) ? b : a;
}

const identityKeys = memoized(({ user, constrained }: IdentityGain): [own: string, impersonated: string] => {
  const key = JSON.stringify([user.username, user.groups, constrained]);
  return [key, `as ${key}`];
});
