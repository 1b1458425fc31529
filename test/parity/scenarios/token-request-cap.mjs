// --service-account-max-token-expiration shortens a request instead of refusing it, and leaves the 3607 s extension alone.
import { claims, pod, serviceAccount } from "../lib/objects.mjs";
import { ref, requestToken } from "./support/credentials.mjs";

export const prepare = async () => ({ flags: { "service-account-max-token-expiration": "2h" } });

export default async function (t) {
  const account = await t.create(serviceAccount("default", "app"));
  const bound = ref(await t.create(pod("default", "app", { serviceAccountName: "app" })));
  const lifetime = ({ spec, status }, reply) => {
    const {
      iat,
      exp,
      "kubernetes.io": { warnafter },
    } = claims(status.token);
    const statusFollowsSpec =
      Math.abs(Date.parse(status.expirationTimestamp) / 1000 - iat - spec.expirationSeconds) <= 1;
    return {
      spec: spec.expirationSeconds,
      exp: exp - iat,
      warnafter: warnafter && warnafter - iat,
      statusFollowsSpec,
      warned: "warning" in reply.headers,
    };
  };
  for (const expirationSeconds of [null, 599, 3607, 7200, 7201, 2 ** 32, 2 ** 32 + 1]) {
    await t.see(`unbound, ${expirationSeconds}`, requestToken(t, account, { expirationSeconds }), lifetime);
  }
  for (const expirationSeconds of [3607, 3608, 86400]) {
    await t.see(
      `bound to a pod, ${expirationSeconds}`,
      requestToken(t, account, { expirationSeconds, boundObjectRef: bound }),
      lifetime,
    );
  }
}
