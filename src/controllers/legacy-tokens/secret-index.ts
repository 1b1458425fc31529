import { SECRETS, type Secret } from "../../model/types/core.ts";
import type { Change, Feed } from "../../store/cluster.ts";
import { accountNameOf, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";

/** Where the token Secrets are, so that no controller has to read every Secret. */
export class TokenSecretIndex {
  /** Namespace → Secret → the ServiceAccount that it names. */
  readonly #namespaces = new Map<string, Map<string, string>>();

  constructor(feed: Feed) {
    feed.follow(SECRETS, (change) => this.#record(change));
  }

  namespaces(): Iterable<string> {
    return this.#namespaces.keys();
  }

  /** The names of a ServiceAccount's token Secrets, or without one, of all in the namespace. */
  namesIn(namespace: string, serviceAccount?: string): string[] {
    const names: string[] = [];
    for (const [name, owner] of this.#namespaces.get(namespace) ?? []) {
      if (serviceAccount === undefined || serviceAccount === owner) names.push(name);
    }
    return names;
  }

  #record({ namespace, name, after }: Change<Secret>): void {
    const secrets = this.#namespaces.get(namespace);
    if (after?.type === TOKEN_SECRET_TYPE) {
      this.#namespaces.set(namespace, (secrets ?? new Map()).set(name, accountNameOf(after)));
    } else if (secrets?.delete(name) && secrets.size === 0) this.#namespaces.delete(namespace);
  }
}
