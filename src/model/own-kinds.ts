// kubevouch's own API group, as rows beside those of the derived kinds table. A new kind needs a type and its structs.
import type { ResourceType } from "./kinds.ts";
import type { GroupVersionKind } from "./objects.ts";
import type { FieldRow, StructRow } from "./schema.ts";
import { OWN_GROUP } from "./types/kubevouch.ts";

const VERSION = "v1";
const STORED = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

export const OWN_TYPES: readonly ResourceType[] = [
  clusterScoped("KeyReview", "keyreviews", ["create"]),
  clusterScoped("KeyRotation", "keyrotations", ["create"]),
  clusterScoped("Revocation", "revocations", STORED),
];

/** A kind's struct is named `kubevouch/v1.KIND`. */
export const OWN_STRUCTS: Readonly<Record<string, StructRow>> = {
  "kubevouch/v1.KeyReview": kindWith({ status: { type: "*kubevouch/v1.KeysStatus" } }),
  "kubevouch/v1.KeyRotation": kindWith({
    spec: { type: "kubevouch/v1.KeyRotationSpec", always: true },
    status: { type: "*kubevouch/v1.KeysStatus" },
  }),
  "kubevouch/v1.KeyRotationSpec": { fields: { dropOld: { type: "boolean" } } },
  "kubevouch/v1.KeysStatus": { fields: { keys: { type: "[]kubevouch/v1.KeyStatus" } } },
  "kubevouch/v1.KeyStatus": {
    fields: {
      id: { type: "string" },
      algorithm: { type: "string" },
      use: { type: "string" },
      source: { type: "string" },
      creationTimestamp: { type: "*time" },
      verifiesUntil: { type: "*time" },
      signedLegacyTokens: { type: "boolean" },
    },
  },
  "kubevouch/v1.Revocation": kindWith({
    spec: { type: "kubevouch/v1.RevocationSpec", always: true },
    status: { type: "*kubevouch/v1.RevocationStatus" },
  }),
  "kubevouch/v1.RevocationSpec": {
    fields: {
      credentialIDs: { type: "[]string" },
      certificate: { type: "string" },
      expirationTimestamp: { type: "*time" },
      reason: { type: "string" },
    },
  },
  "kubevouch/v1.RevocationStatus": { fields: { confirmed: { type: "[]kubevouch/v1.ConfirmedExpiry" } } },
  "kubevouch/v1.ConfirmedExpiry": {
    fields: { credentialID: { type: "string" }, expirationTimestamp: { type: "*time" } },
  },
};

export function ownStructName({ group, version, kind }: GroupVersionKind): string | undefined {
  const isOwn = group === OWN_GROUP && version === VERSION && OWN_TYPES.some((type) => type.kind === kind);
  return isOwn ? `kubevouch/${version}.${kind}` : undefined;
}

function clusterScoped(kind: string, plural: string, verbs: readonly string[]): ResourceType {
  return {
    id: `${plural}.${OWN_GROUP}`,
    group: OWN_GROUP,
    version: VERSION,
    kind,
    plural,
    singular: kind.toLowerCase(),
    namespaced: false,
    verbs,
    shortNames: [],
    categories: [],
    subresources: [],
  };
}

function kindWith(fields: Readonly<Record<string, FieldRow>>): StructRow {
  const metadata = { type: "meta/v1.ObjectMeta", always: true };
  return { fields: { kind: { type: "string" }, apiVersion: { type: "string" }, metadata, ...fields } };
}
