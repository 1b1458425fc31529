// The objects of kubevouch's own API group.
import type { KubeObject, ResourceId } from "../objects.ts";

export const OWN_GROUP = "kubevouch.io";

export interface Revocation extends KubeObject {
  spec: {
    credentialIDs?: string[];
    /** PEM. It proves its own expiry, and gives the ids of all its forms. */
    certificate?: string;
    /** When the author says that the last of the credentials expires. */
    expirationTimestamp?: string;
    reason?: string;
  };
  status?: {
    /** What the server has read in the credentials themselves. */
    confirmed?: { credentialID: string; expirationTimestamp: string }[];
  };
}

export const REVOCATIONS: ResourceId<Revocation> = "revocations.kubevouch.io";
