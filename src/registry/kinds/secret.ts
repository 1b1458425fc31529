import type { Secret } from "../../model/types/core.ts";
import type { KindRules } from "../kind-rules.ts";

export const secretRules: KindRules<Secret> = {
  finalizersNeedDomain: true,
  fields: { type: ({ type }) => type ?? "" },

  defaults(secret) {
    secret.type ??= "Opaque";
    if (!secret.stringData) return;
    const encoded = Object.entries(secret.stringData).map(([key, text]) => [key, Buffer.from(text).toString("base64")]);
    secret.data = { ...secret.data, ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },
};
