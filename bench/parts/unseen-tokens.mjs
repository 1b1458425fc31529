// Reviews that no cache can answer, since each token is shown once.
import { randomUUID, sign } from "node:crypto";
import { claims } from "../../test/parity/lib/objects.mjs";
import { tokenReviewOf } from "../cluster/population.mjs";
import { range } from "../lists.mjs";
import { sendOnce } from "../load/generator.mjs";
import { checkSample } from "../load/sample.mjs";

export async function unseenTokens(cluster, { tokens }) {
  const { admin, space } = cluster;
  const models = await cluster.tokens(Math.ceil(tokens / 4));
  const unseen = (count) => range(count, (i) => tokenReviewOf(variantOf(models[i % models.length], space.signingKey)));
  const [sample, warmUp, measured] = [100, tokens, 4 * tokens].map(unseen);
  await sendOnce(admin, warmUp);
  await checkSample(admin, sample);
  return { "token reviews/s, never seen before": (await sendOnce(admin, measured)).rate };
}

/** The token with another id. It is signed here, since a server may remember what it has issued. */
function variantOf(token, { privateKey }) {
  const payload = Buffer.from(JSON.stringify({ ...claims(token), jti: randomUUID() })).toString("base64url");
  const signed = `${token.split(".")[0]}.${payload}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}
