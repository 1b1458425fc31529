// Builds the claims of bound and legacy ServiceAccount tokens, and has them signed.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/claims.go.
import { randomUUID } from "node:crypto";
import { type Clock, SECOND } from "../base/clock.ts";
import { serviceAccountUsername } from "../model/users.ts";
import { LEGACY_ISSUER, legacyClaim, tokenId } from "./claims.ts";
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
}

export interface LegacyTokenSpec {
  readonly namespace: string;
  readonly account: { readonly name: string; readonly uid: string };
  readonly secretName: string;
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
    const jti = randomUUID();
    const token = await this.#keys.sign({
      aud: spec.audiences,
      exp: now + spec.lifetimeSeconds,
      iat: now,
      iss: this.#issuer,
      jti,
      "kubernetes.io": buildKubernetesClaim(spec, now),
      nbf: now,
      sub: serviceAccountUsername(spec.account.namespace, spec.account.name),
    });
    return { token, id: tokenId(jti) };
  }

  /** The token of a Secret. It has no times, no audiences and no id. */
  issueLegacy({ namespace, account, secretName }: LegacyTokenSpec): Promise<string> {
    return this.#keys.sign({
      iss: LEGACY_ISSUER,
      [legacyClaim("namespace")]: namespace,
      [legacyClaim("secret.name")]: secretName,
      [legacyClaim("service-account.name")]: account.name,
      [legacyClaim("service-account.uid")]: account.uid,
      sub: serviceAccountUsername(namespace, account.name),
    });
  }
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
