// Tracks which keys have signed a legacy token that is still in its Secret.
import { SECRETS, type Secret } from "../model/types/core.ts";
import type { Change, Cluster } from "../store/cluster.ts";
import { legacyClaim } from "./claims.ts";
import { type Jwt, parseJwt } from "./jwt.ts";
import type { KeyRing } from "./key-ring.ts";

interface TokenSecret {
  readonly namespace: string;
  readonly name: string;
  readonly keyId: string;
}

/** Construct it before the feed starts. */
export class LegacyKeyUse {
  readonly #cluster: Cluster;
  readonly #keys: Pick<KeyRing, "signerOf">;
  readonly #secrets = new Map<string, TokenSecret>();

  constructor(cluster: Cluster, keys: Pick<KeyRing, "signerOf">) {
    this.#cluster = cluster;
    this.#keys = keys;
    cluster.follow(SECRETS, (change) => this.#record(change));
  }

  /** It verifies the signature, or anybody who may write a Secret could keep a key alive by naming it. */
  uses(keyId: string): boolean {
    for (const secret of this.#secrets.values()) {
      const token = secret.keyId === keyId && parseOwnToken(this.#cluster.get(SECRETS, secret.namespace, secret.name));
      if (token && this.#keys.signerOf(token)) return true;
    }
    return false;
  }

  #record({ namespace, name, after }: Change<Secret>): void {
    const keyId = parseOwnToken(after)?.keyId;
    if (keyId) this.#secrets.set(`${namespace}/${name}`, { namespace, name, keyId });
    else this.#secrets.delete(`${namespace}/${name}`);
  }
}

/** The Secret's token, if its claims name this Secret. A copy in another Secret does not make a token valid. */
function parseOwnToken(secret: Secret | undefined): Jwt | undefined {
  if (!secret?.data?.token) return undefined;
  const token = parseJwt(Buffer.from(secret.data.token, "base64").toString());
  const claim = (name: string): unknown => token?.payload[legacyClaim(name)];
  const { namespace, name } = secret.metadata;
  return claim("namespace") === namespace && claim("secret.name") === name ? token : undefined;
}
