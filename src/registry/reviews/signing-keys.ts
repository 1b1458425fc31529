// Which keys sign and verify tokens, and the request to change them.
import { timestamp } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { badRequest } from "../../model/status.ts";
import type { KeyReview, KeyRotation, KeyStatus } from "../../model/types/kubevouch.ts";
import { type KeyRing, keyIdOf, type VerifyingKey } from "../../tokens/key-ring.ts";
import { type RotatingKeys, verifiesUntil } from "../../tokens/rotating-keys.ts";
import { admitUnstored } from "../admission.ts";
import type { CreateHandler, Registry } from "../request-context.ts";

interface Keys {
  readonly tokenKeys: Pick<KeyRing, "signingKey" | "verifying">;
  readonly rotatingKeys: RotatingKeys | undefined;
}

const NOT_GENERATED =
  "this server signs with --service-account-signing-key-file, which it never writes. To rotate, add the new key to a --service-account-key-file, then put it in the signing key's file, and remove the old key once its tokens have expired. The files are reread without a restart";

export function keyReviews(registry: Registry, keys: Keys): CreateHandler<KeyReview> {
  return {
    create: async (ctx, sent) => ({ ...(await admitUnstored(registry, ctx, sent)), status: buildStatus(keys) }),
  };
}

export function keyRotations(registry: Registry, keys: Keys, log: Log): CreateHandler<KeyRotation> {
  return {
    async create(ctx, sent) {
      const rotation = await admitUnstored(registry, ctx, sent);
      const { rotatingKeys } = keys;
      if (!rotatingKeys) throw badRequest(NOT_GENERATED);
      if (!ctx.dryRun) {
        const dropOld = rotation.spec?.dropOld === true;
        await ctx.caller.commit(async () => {
          await rotatingKeys.rotate({ dropOld });
          return true;
        });
        const { id } = keys.tokenKeys.signingKey;
        log.info("the signing key is rotated", { id, dropOld, user: ctx.caller.user.username });
      }
      return { ...rotation, status: buildStatus(keys) };
    },
  };
}

function buildStatus(keys: Keys): { keys: KeyStatus[] } {
  const { signingKey, verifying } = keys.tokenKeys;
  const others = verifying.filter(({ id }) => id !== signingKey.id);
  return { keys: [describe(keys, signingKey, "sign"), ...others.map((key) => describe(keys, key, "verify"))] };
}

function describe({ rotatingKeys }: Keys, { id, algorithm }: VerifyingKey, use: KeyStatus["use"]): KeyStatus {
  const records = rotatingKeys ? [rotatingKeys.records.signing, ...rotatingKeys.records.retired] : [];
  const record = records.find(({ key }) => keyIdOf(key) === id);
  if (!record) return { id, algorithm, use, source: "file" };
  return {
    id,
    algorithm,
    use,
    source: "generated",
    creationTimestamp: timestamp(record.created),
    verifiesUntil: use === "verify" ? timestamp(verifiesUntil(record)) : undefined,
    signedLegacyTokens: record.signedLegacy || undefined,
  };
}
