import { isJsonObject, own } from "../../base/json.ts";
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import type { Secret } from "../../model/types/core.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { ACCOUNT_NAME, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import { fixedCauses } from "../checks.ts";
import { bytesOf, frozenCauses, keyCauses, sizeCauses } from "./config-map.ts";

export const secretStrategy: Strategy<Secret> = {
  defaults(secret) {
    secret.type ??= "Opaque";
    if (!secret.stringData) return;
    const encoded = Object.entries(secret.stringData).map(([key, text]) => [key, Buffer.from(text).toString("base64")]);
    secret.data = { ...secret.data, ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },

  *validate(secret, old): Causes {
    yield* keyCauses(secret.data, "data");
    yield* sizeCauses(bytesOf(secret.data, "base64"));
    yield* typeCauses(secret);
    yield* fixedCauses(secret, old, "type");
    yield* frozenCauses(secret, old);
  },
};

function* typeCauses({ type, data, metadata }: Secret): Causes {
  const missing = (...keys: string[]): string[] => keys.filter((key) => own(data, key) === undefined);
  switch (type) {
    case TOKEN_SECRET_TYPE:
      if (!own(metadata.annotations, ACCOUNT_NAME)) yield required(`metadata.annotations[${ACCOUNT_NAME}]`);
      return;
    case "kubernetes.io/dockercfg":
      return yield* jsonCauses(".dockercfg", own(data, ".dockercfg"));
    case "kubernetes.io/dockerconfigjson":
      return yield* jsonCauses(".dockerconfigjson", own(data, ".dockerconfigjson"));
    case "kubernetes.io/basic-auth":
      if (missing("username", "password").length === 2) yield* [required("data[username]"), required("data[password]")];
      return;
    case "kubernetes.io/ssh-auth":
      if (!own(data, "ssh-privatekey")) yield required("data[ssh-privatekey]");
      return;
    case "kubernetes.io/tls":
      for (const key of missing("tls.crt", "tls.key")) yield required(`data[${key}]`);
  }
}

function* jsonCauses(key: string, encoded: string | undefined): Causes {
  if (encoded === undefined) yield required(`data[${key}]`);
  else if (!holdsJsonObject(encoded)) yield invalidValue(`data[${key}]`, undefined, "must be a JSON object");
}

/** The parser's own message would quote the secret. */
function holdsJsonObject(encoded: string): boolean {
  try {
    const value: unknown = JSON.parse(Buffer.from(encoded, "base64").toString());
    return value === null || isJsonObject(value);
  } catch {
    return false;
  }
}
