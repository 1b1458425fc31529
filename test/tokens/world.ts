import { generateKeyPairSync } from "node:crypto";
import { MemoryCluster } from "../../src/store/memory-cluster.ts";
import { TokenIssuer } from "../../src/tokens/issuer.ts";
import { KeyRing } from "../../src/tokens/key-ring.ts";
import { LiveObjects } from "../../src/tokens/live-objects.ts";
import { TokenVerifier } from "../../src/tokens/verifier.ts";
import { ManualClock } from "../support/manual-clock.ts";

export const ISSUER = "https://issuer.test";
export const NOW = 1_800_000_000;
export const OBJECTS = {
  serviceaccounts: { namespace: "shop", name: "web", uid: "account-uid" },
  pods: { namespace: "shop", name: "web-1", uid: "pod-uid" },
  secrets: { namespace: "shop", name: "anchor", uid: "secret-uid" },
  nodes: { name: "node-a", uid: "node-uid" },
};

export const ecKey = (namedCurve = "P-256") => generateKeyPairSync("ec", { namedCurve }).privateKey;

/** An issuer and a verifier over a cluster that holds OBJECTS. */
export function tokenWorld(signing = ecKey(), verifying = []) {
  const [clock, cluster] = [new ManualClock(NOW * 1000), new MemoryCluster()];
  const [keys, live] = [new KeyRing({ signing, verifying }), new LiveObjects(cluster)];
  for (const [resource, metadata] of Object.entries(OBJECTS)) cluster.put(resource, { metadata });
  const verifier = new TokenVerifier({ keys, issuers: [ISSUER, "old"], apiAudiences: ["api"], live, clock });
  const issuer = new TokenIssuer({ keys, issuer: ISSUER, clock });
  const order = { account: OBJECTS.serviceaccounts, audiences: ["api"], lifetimeSeconds: 600 };
  return {
    clock,
    cluster,
    keys,
    verifier,
    issue: (more = {}) => issuer.issue({ ...order, ...more }),
    check: (token, wanted = ["api"]) => verifier.verify(token, wanted).refusal?.code ?? "valid",
  };
}
