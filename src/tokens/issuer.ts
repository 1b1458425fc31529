// Builds the claims of bound and legacy ServiceAccount tokens, and has them signed.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/claims.go.
import { randomUUID } from "node:crypto";
import { type Clock, SECOND } from "../base/clock.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { type Issuance, TAG_LENGTH } from "../pki/issuance.ts";
import { AFTER_CLAIM, LEGACY_ISSUER, legacyClaim, OBTAINED_BY_CLAIM, tokenId } from "./claims.ts";
import type { Signer } from "./key-ring.ts";

interface BoundObject {
  readonly name: string;
  readonly uid?: string | undefined;
}

export interface TokenSpec {
  readonly account: { readonly namespace: string; readonly name: string; readonly uid: string };
  readonly audiences: readonly string[];
  readonly lifetimeSeconds: number;
  /** For a token with an extended lifetime: how long from now its holder should have replaced it. */
  readonly warnAfterSeconds?: number | undefined;
  readonly pod?: BoundObject | undefined;
  readonly secret?: BoundObject | undefined;
  readonly node?: BoundObject | undefined;
  readonly issuance?: Issuance;
}

export interface LegacyTokenSpec {
  readonly namespace: string;
  readonly account: { readonly name: string; readonly uid: string };
  readonly secretName: string;
  readonly issuance?: Issuance;
}

/** It does no authorization: the caller must have decided that the token may be issued. */
export class TokenIssuer {
  readonly #keys: Signer;
  readonly #issuer: string;
  readonly #clock: Clock;

  constructor({ keys, issuer, clock }: { keys: Signer; issuer: string; clock: Clock }) {
    this.#keys = keys;
    this.#issuer = issuer;
    this.#clock = clock;
  }

  /** `id` is the credential id, `JTI=…`, that the token's user will carry. */
  async issue(spec: TokenSpec): Promise<{ token: string; id: string }> {
    const now = Math.floor(this.#clock.now() / SECOND);
    const [requester, ...earlier] = spec.issuance?.obtainedBy ?? [];
    // With the requester in its id, which keeps 74 random bits, a usual token has exactly upstream's claims.
    const jti = requester ? randomUUID().slice(0, -TAG_LENGTH) + requester : randomUUID();
    const token = await this.#keys.sign({
      aud: spec.audiences,
      exp: now + spec.lifetimeSeconds,
      iat: now,
      iss: this.#issuer,
      jti,
      "kubernetes.io": buildKubernetesClaim(spec, now),
      [AFTER_CLAIM]: unlessEmpty(spec.issuance?.after),
      [OBTAINED_BY_CLAIM]: unlessEmpty(earlier),
      nbf: now,
      sub: serviceAccountUsername(spec.account.namespace, spec.account.name),
    });
    return { token, id: tokenId(jti) };
  }

  /** The token of a Secret. It has no times, no audiences and no id. */
  issueLegacy({ namespace, account, secretName, issuance }: LegacyTokenSpec): Promise<string> {
    return this.#keys.sign({
      iss: LEGACY_ISSUER,
      [legacyClaim("namespace")]: namespace,
      [legacyClaim("secret.name")]: secretName,
      [legacyClaim("service-account.name")]: account.name,
      [legacyClaim("service-account.uid")]: account.uid,
      [AFTER_CLAIM]: unlessEmpty(issuance?.after),
      sub: serviceAccountUsername(namespace, account.name),
    });
  }
}

function unlessEmpty(list: readonly string[] | undefined): readonly string[] | undefined {
  return list?.length ? list : undefined;
}

function buildKubernetesClaim({ account, node, pod, secret, warnAfterSeconds }: TokenSpec, now: number): object {
  return {
    namespace: account.namespace,
    node: reference(node),
    pod: reference(pod),
    secret: reference(secret),
    serviceaccount: reference(account),
    warnafter: warnAfterSeconds ? now + warnAfterSeconds : undefined,
  };
}

/** Only these two fields may reach the token, whatever else the object holds. */
function reference(object: BoundObject | undefined): BoundObject | undefined {
  return object && { name: object.name, uid: object.uid || undefined };
}
