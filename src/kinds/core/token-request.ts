// A ServiceAccount's token subresource.
// Upstream: k8s.io/kubernetes/pkg/registry/core/serviceaccount/storage/token.go.
import { AUTOMOUNT_EXPIRATION_SECONDS } from "../../admission/plugins/service-account/token-volume.ts";
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { SECOND, timestamp } from "../../base/clock.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import { notFound } from "../../model/status.ts";
import type { TokenRequest } from "../../model/types/authentication.ts";
import { nodeUsername, serviceAccountUsername } from "../../model/users.ts";
import { admitUnstored } from "../../registry/admission.ts";
import type { CreateHandler, Registry, RequestContext } from "../../registry/request-context.ts";
import { refuseIfInvalid } from "../../registry/write/decode.ts";
import { runPaced } from "../../registry/write/stage.ts";
import { checkPreconditions } from "../../registry/write/steps.ts";
import type { TokenIssuer } from "../../tokens/issuer.ts";
import { validateTokenLifetime } from "../checks.ts";
import { issuanceForRequest } from "../requester.ts";
import { resolveBoundObjects } from "./token-binding.ts";

export interface TokenPolicy {
  readonly apiAudiences: readonly string[];
  readonly maxLifetimeSeconds: number | undefined;
  readonly extendsPodTokens: boolean;
}

const DEFAULT_SECONDS = 3600;
/** Old clients never reread an automounted token, so it is made to last. */
const EXTENDED_SECONDS = 365 * 24 * 3600;

export function tokenRequests(
  registry: Registry,
  issuer: TokenIssuer,
  policy: TokenPolicy,
  revoked: RevokedUsers,
): CreateHandler<TokenRequest> {
  return {
    async create(ctx, sent) {
      sent.spec = { ...sent.spec, expirationSeconds: sent.spec?.expirationSeconds ?? DEFAULT_SECONDS };
      const request = await admitUnstored(registry, ctx, sent);
      const { namespace, name } = ctx;
      const metadata = registry.store.getMetadata(ctx.kind.type.id, namespace, name);
      if (!metadata) throw notFound(ctx.kind.type.id, name);
      const { uid = "" } = metadata;
      refuseIfInvalid(ctx, name, [...nameCauses(request, name)]);
      checkPreconditions(ctx, { metadata }, { uid: request.metadata.uid });
      const asked = request.spec?.expirationSeconds ?? DEFAULT_SECONDS;
      refuseIfInvalid(ctx, name, [...validateTokenLifetime("spec.expirationSeconds", asked)]);
      const bound = await runPaced(ctx.caller, 0, () =>
        resolveBoundObjects(registry.store, ctx, request.spec?.boundObjectRef),
      );
      const audiences = request.spec?.audiences?.length ? request.spec.audiences : [...policy.apiAudiences];
      const expirationSeconds = capLifetime(ctx, asked, policy);
      const extended = bound.pod !== undefined && isExtended(expirationSeconds, audiences, policy);
      const holders = [serviceAccountUsername(namespace, name), ...(bound.node ? [nodeUsername(bound.node.name)] : [])];
      const issuance = issuanceForRequest(revoked, ctx, holders);
      // Nothing is signed for a caller who has lost access. The answer is checked again after the wait for the signer.
      await ctx.caller.reauthorizeIfStale();
      const now = registry.clock.now();
      const { token, id } = await issuer.issue({
        account: { namespace, name, uid },
        audiences,
        lifetimeSeconds: extended ? EXTENDED_SECONDS : expirationSeconds,
        warnAfterSeconds: extended ? AUTOMOUNT_EXPIRATION_SECONDS : undefined,
        ...bound,
        issuance,
      });
      ctx.caller.annotate("authentication.kubernetes.io/issued-credential-id", id);
      return {
        ...request,
        metadata: { ...request.metadata, name, uid, creationTimestamp: timestamp(now) },
        spec: { audiences, expirationSeconds, boundObjectRef: request.spec?.boundObjectRef ?? null },
        status: { token, expirationTimestamp: timestamp(now + expirationSeconds * SECOND) },
      };
    },
  };
}

function* nameCauses({ metadata }: TokenRequest, serviceAccountName: string): Causes {
  if (metadata.name && metadata.name !== serviceAccountName)
    yield invalidValue("metadata.name", metadata.name, "must be the ServiceAccount's name");
}

function capLifetime(ctx: RequestContext, seconds: number, { maxLifetimeSeconds: max }: TokenPolicy): number {
  if (max === undefined || seconds <= max) return seconds;
  ctx.caller.warn(`the token lasts ${max} seconds, the most that this server gives, and not ${seconds}`);
  return max;
}

function isExtended(
  seconds: number,
  audiences: readonly string[],
  { extendsPodTokens, apiAudiences }: TokenPolicy,
): boolean {
  return (
    extendsPodTokens &&
    seconds === AUTOMOUNT_EXPIRATION_SECONDS &&
    audiences.every((audience) => apiAudiences.includes(audience))
  );
}
