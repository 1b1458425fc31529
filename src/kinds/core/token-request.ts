import { AUTOMOUNT_SECONDS } from "../../admission/service-account/token-volume.ts";
import { SECOND, timestamp } from "../../base/clock.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { TokenRequest } from "../../model/types/authentication.ts";
import type { CreateHandler } from "../../registry/create-handler.ts";
import type { Registry, RequestContext } from "../../registry/request-context.ts";
import { admitted, checkPreconditions, findObject, getObject, refuseIfInvalid } from "../../registry/write.ts";
import type { TokenIssuer } from "../../tokens/issuer.ts";
import { tokenLifetimeCauses } from "../checks.ts";
import { boundObjects } from "./token-binding.ts";

export interface TokenPolicy {
  readonly apiAudiences: readonly string[];
  readonly longestLifetimeSeconds: number | undefined;
  readonly extendsPodTokens: boolean;
}

const DEFAULT_SECONDS = 3600;
/** Old clients never reread an automounted token, so it is made to last. */
const EXTENDED_SECONDS = 365 * 24 * 3600;

export function tokenRequests(
  registry: Registry,
  issuer: TokenIssuer,
  policy: TokenPolicy,
): CreateHandler<TokenRequest> {
  return {
    async create(call, sent) {
      sent.spec = { ...sent.spec, expirationSeconds: sent.spec?.expirationSeconds ?? DEFAULT_SECONDS };
      const request = await admitted(registry, call, sent, { parent: findObject(registry, call) });
      await call.caller.confirm();
      const { namespace, name } = call;
      const account = getObject(registry, call);
      const { uid = "" } = account.metadata;
      refuseIfInvalid(call, name, [...nameCauses(request, name)]);
      checkPreconditions(call, account, { uid: request.metadata.uid });
      const asked = request.spec?.expirationSeconds ?? DEFAULT_SECONDS;
      refuseIfInvalid(call, name, [...tokenLifetimeCauses("spec.expirationSeconds", asked)]);
      const bound = boundObjects(registry.store, call, request.spec?.boundObjectRef);
      const audiences = request.spec?.audiences?.length ? request.spec.audiences : [...policy.apiAudiences];
      const expirationSeconds = capped(call, asked, policy);
      const extended = bound.pod !== undefined && isExtended(expirationSeconds, audiences, policy);
      const now = registry.clock.now();
      const { token, id } = await issuer.issue({
        account: { namespace, name, uid },
        audiences,
        lifetimeSeconds: extended ? EXTENDED_SECONDS : expirationSeconds,
        warnAfterSeconds: extended ? AUTOMOUNT_SECONDS : undefined,
        ...bound,
      });
      call.caller.annotate("authentication.kubernetes.io/issued-credential-id", id);
      return {
        ...request,
        metadata: { ...request.metadata, name, uid, creationTimestamp: timestamp(now) },
        spec: { audiences, expirationSeconds, boundObjectRef: request.spec?.boundObjectRef ?? null },
        status: { token, expirationTimestamp: timestamp(now + expirationSeconds * SECOND) },
      };
    },
  };
}

function* nameCauses({ metadata }: TokenRequest, account: string): Causes {
  if (metadata.name && metadata.name !== account)
    yield invalidValue("metadata.name", metadata.name, "must be the account's name");
}

function capped(call: RequestContext, seconds: number, { longestLifetimeSeconds: longest }: TokenPolicy): number {
  if (longest === undefined || seconds <= longest) return seconds;
  call.caller.warn(`the token lasts ${longest} seconds, the most that this server gives, and not ${seconds}`);
  return longest;
}

function isExtended(
  seconds: number,
  audiences: readonly string[],
  { extendsPodTokens, apiAudiences }: TokenPolicy,
): boolean {
  return (
    extendsPodTokens && seconds === AUTOMOUNT_SECONDS && audiences.every((audience) => apiAudiences.includes(audience))
  );
}
