import { SECRETS, type Secret } from "../model/types/core.ts";
import type { Change, Cluster } from "../store/cluster.ts";
import { legacyClaim } from "./claims.ts";
import { type Jwt, parseJwt } from "./jwt.ts";
import type { KeyRing } from "./key-ring.ts";

interface Holder {
  readonly namespace: string;
  readonly name: string;
  readonly keyId: string;
}

/** Which keys have signed a legacy token that is still in its Secret. Make it before the feed starts. */
export class LegacyKeyUse {
  readonly #cluster: Cluster;
  readonly #keys: Pick<KeyRing, "signerOf">;
  readonly #holders = new Map<string, Holder>();

  constructor(cluster: Cluster, keys: Pick<KeyRing, "signerOf">) {
    this.#cluster = cluster;
    this.#keys = keys;
    cluster.follow(SECRETS, (change) => this.#record(change));
  }

  /** The signature counts, or anybody who may write a Secret could keep a key alive by naming it. */
  uses(keyId: string): boolean {
    for (const holder of this.#holders.values()) {
      const token = holder.keyId === keyId && ownToken(this.#cluster.get(SECRETS, holder.namespace, holder.name));
      if (token && this.#keys.signerOf(token)) return true;
    }
    return false;
  }

  #record({ namespace, name, after }: Change<Secret>): void {
    const keyId = ownToken(after)?.keyId;
    if (keyId) this.#holders.set(`${namespace}/${name}`, { namespace, name, keyId });
    else this.#holders.delete(`${namespace}/${name}`);
  }
}

/** A copy in another Secret does not make a token valid. */
function ownToken(secret: Secret | undefined): Jwt | undefined {
  if (!secret?.data?.token) return undefined;
  const token = parseJwt(Buffer.from(secret.data.token, "base64").toString());
  const claim = (name: string): unknown => token?.payload[legacyClaim(name)];
  const { namespace, name } = secret.metadata;
  return claim("namespace") === namespace && claim("secret.name") === name ? token : undefined;
}
