// Runs `kubevouch tokens inspect`: decodes a token, sends it in a TokenReview, and explains the answer.
import { systemClock } from "../../../base/clock.ts";
import type { JsonObject } from "../../../base/json.ts";
import { isJsonObject } from "../../../base/json.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { StatusError } from "../../../model/status.ts";
import { REVOKED } from "../../../model/types/kubevouch.ts";
import type { Endpoint } from "../../../outbound/endpoint.ts";
import { requestJson } from "../../../outbound/request.ts";
import { type Jwt, parseJwt } from "../../../tokens/jwt.ts";
import { type ConnectionFlags, connect } from "../../shared/connection.ts";
import { exitWith, printLines, printNote, table } from "../../shared/report.ts";
import { readToken } from "../../shared/token-input.ts";
import { claimRows, requirements, visibleFaults } from "./claims.ts";

interface InspectFlags extends ConnectionFlags {
  readonly audience?: readonly string[];
  readonly offline?: boolean;
}

const TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews";

export async function inspectToken(flags: InspectFlags, surplus: readonly string[]): Promise<void> {
  if (surplus.length > 0)
    throw new UsageError(
      "give the token on standard input: an argument shows in the shell's history and to other users",
    );
  const token = await readToken(process.stdin);
  const jwt = parseJwt(token);
  if (jwt) printLines([...table(["CLAIM", "VALUE"], claimRows(jwt, systemClock.now())), ""]);
  if (flags.offline) return printOffline(jwt);
  if (!jwt) printLines(["This is not a JSON Web Token, so only a server can say what it stands for."]);
  const wanted = flags.audience ?? [];
  const status = await reviewToken(await connectOrSuggestOffline(flags), token, wanted);
  const refusal = refusalReason(status, wanted);
  if (refusal === undefined) return printAccepted(status);
  // A server, or a webhook behind it, may quote the token.
  printLines([`Refused: ${redactToken(refusal, token)}`, ...(jwt ? hints(jwt, wanted, refusal) : [])]);
  exitWith(false);
}

function printOffline(jwt: Jwt | undefined): void {
  if (!jwt)
    throw new UsageError("this is not a JSON Web Token, so there is nothing to decode: only a server can say more");
  const faults = visibleFaults(jwt, [], systemClock.now()).map((fault) => `The claims show that ${fault}.`);
  printLines(["Not verified: anybody can write such claims, and no server was asked.", ...faults]);
}

async function connectOrSuggestOffline(flags: InspectFlags): Promise<Endpoint> {
  try {
    return await connect(flags);
  } catch (thrown) {
    throw thrown instanceof UsageError ? new UsageError(`${thrown.message}; --offline only decodes`) : thrown;
  }
}

async function reviewToken(endpoint: Endpoint, token: string, audiences: readonly string[]): Promise<JsonObject> {
  const { origin } = new URL(endpoint.server);
  printNote(
    `Sending the token to ${origin}${endpoint.unsafeUnverified ? ", which the kubeconfig does not verify" : ""}`,
  );
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token, audiences } };
  const answer = await requestJson(endpoint, { method: "POST", path: TOKEN_REVIEWS, body }).catch((thrown) => {
    if (!(thrown instanceof StatusError)) throw thrown;
    throw new UsageError(`the token was not reviewed: ${redactToken(thrown.message, token)}`);
  });
  if (isJsonObject(answer) && isJsonObject(answer.status)) return answer.status;
  throw new UsageError(`the answer of ${origin} is not a TokenReview`);
}

/** A server that ignores audiences says "authenticated" without having checked them. */
function refusalReason({ authenticated, error, audiences }: JsonObject, wanted: readonly string[]): string | undefined {
  if (authenticated !== true) return typeof error === "string" && error !== "" ? error : "the server gives no reason";
  const confirmed =
    wanted.length === 0 || (Array.isArray(audiences) && wanted.some((each) => audiences.includes(each)));
  return confirmed ? undefined : "the server knows the token, but confirms none of the wanted audiences";
}

function printAccepted({ user, audiences }: JsonObject): void {
  const { username, uid, groups, extra } = isJsonObject(user) ? user : {};
  const facts = Object.entries({ uid, groups, audiences, ...(isJsonObject(extra) && extra) }).filter(
    ([, value]) => value,
  );
  printLines([`Accepted as ${username}`, ...facts.map(([name, value]) => `  ${name}: ${[value].flat().join(", ")}`)]);
}

function hints(jwt: Jwt, wanted: readonly string[], refusal: string): string[] {
  const faults = visibleFaults(jwt, wanted, systemClock.now());
  const unsaid = faults.filter((fault) => !refusal.includes(fault)).map((fault) => `The claims show that ${fault}.`);
  const needs =
    faults.length > 0 || refusal.includes(REVOKED) ? [] : requirements(jwt, wanted).map((need) => `  - ${need}`);
  return needs.length > 0
    ? ["The claims show no fault by themselves. For the token to be accepted:", ...needs]
    : unsaid;
}

/** The signature alone is the secret part of a JWT. A very short "token" would only garble the text. */
function redactToken(text: string, token: string): string {
  const signature = token.slice(token.lastIndexOf(".") + 1);
  const secrets = [token, signature].filter((secret) => secret.length >= 6);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[the token]"), text);
}
