// The token webhook in its default version, v1beta1, and the end of its cache time.
import { setTimeout as sleep } from "node:timers/promises";
import { seeName, seeReview, seeSelf } from "./support/credentials.mjs";

export async function prepare(space) {
  const good = new Set(["early"]);
  const user = { username: "dana", uid: "42", groups: ["dev"], extra: { scope: ["a"] } };
  const mock = await space.mock(({ apiVersion, kind, spec }) => ({
    apiVersion,
    kind,
    status: good.has(spec.token) ? { authenticated: true, user, audiences: spec.audiences } : {},
  }));
  return {
    mock,
    good,
    flags: {
      "authentication-token-webhook-config-file": space.kubeconfig(mock.url),
      "authentication-token-webhook-cache-ttl": "3s",
    },
  };
}

export default async function (t, { mock, good }) {
  await seeSelf(t, "accepted token", t.bearer("early"));
  const { apiVersion, kind, spec } = mock.calls[0];
  await t.see("what the webhook is sent", { apiVersion, kind, spec });
  await seeReview(t, "review for an audience that the webhook repeats", "early", { audiences: ["vault"] });
  await seeName(t, "refused token", t.bearer("late"));

  good.delete("early");
  good.add("late");
  await seeName(t, "the refusal is remembered within the cache time", t.bearer("late"));
  await sleep(3200);
  await seeName(t, "and forgotten after it", t.bearer("late"));
  await t.settle(8000); // with the sleep, past the ten seconds for which upstream remembers any good token
  await seeName(t, "token that the webhook has since revoked", t.bearer("early"));
}
