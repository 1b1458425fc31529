// Checks a legacy token against its Secret and its ServiceAccount.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/legacy.go.
import { own } from "../base/json.ts";
import { SECRETS, SERVICE_ACCOUNTS, type Secret, type ServiceAccount } from "../model/types/core.ts";
import type { Change, Feed } from "../store/cluster.ts";
import type { LegacyClaims } from "./claims.ts";
import { INVALID_SINCE } from "./legacy-secret.ts";
import type { LiveObjects } from "./live-objects.ts";
import type { TokenRefusal } from "./refusal.ts";
import { hashToken } from "./signed-tokens.ts";

interface StoredToken {
  readonly digest: string;
  readonly invalidated: boolean;
}

/** Construct it before the feed starts. */
export class LegacyLookup {
  readonly #live: LiveObjects;
  readonly #tokens = new Map<string, StoredToken>();
  /** The `secrets` of each ServiceAccount that has any. */
  readonly #listedSecrets = new Map<string, readonly (string | undefined)[]>();

  constructor(feed: Feed, live: LiveObjects) {
    this.#live = live;
    feed.follow(SECRETS, (change) => this.#recordToken(change));
    feed.follow(SERVICE_ACCOUNTS, (change) => this.#recordList(change));
  }

  /** Unlike a bound token, a legacy one ends as soon as a deletion starts. */
  check({ namespace, account, secretName }: LegacyClaims, digest: string): TokenRefusal | undefined {
    const secret = { kind: "Secret", namespace, name: secretName } as const;
    const owner = { kind: "ServiceAccount", namespace, name: account.name } as const;
    for (const name of [secret, owner]) {
      const object = this.#live.find(name.kind, namespace, name.name);
      if (!object) return { code: "object-gone", ...name };
      if (object.deletion !== undefined) return { code: "object-deleted", ...name };
      if (name === owner && object.uid !== account.uid) return { code: "object-replaced", ...name };
    }
    const stored = this.#tokens.get(`${namespace}/${secretName}`);
    if (stored?.digest !== digest) return { code: "other-token", ...secret };
    return stored.invalidated ? { code: "invalidated", ...secret } : undefined;
  }

  isAutomatic({ namespace, account, secretName }: LegacyClaims): boolean {
    return this.#listedSecrets.get(`${namespace}/${account.name}`)?.includes(secretName) ?? false;
  }

  #recordToken({ namespace, name, after }: Change<Secret>): void {
    const key = `${namespace}/${name}`;
    const token = own(after?.data, "token");
    const invalidated = Boolean(own(after?.metadata.labels, INVALID_SINCE));
    if (token) this.#tokens.set(key, { digest: hashToken(Buffer.from(token, "base64")), invalidated });
    else this.#tokens.delete(key);
  }

  #recordList({ namespace, name, after }: Change<ServiceAccount>): void {
    const key = `${namespace}/${name}`;
    const names = after?.secrets?.map((secret) => secret.name);
    if (names) this.#listedSecrets.set(key, names);
    else this.#listedSecrets.delete(key);
  }
}
