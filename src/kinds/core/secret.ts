// The strategy of Secrets.
// Upstream: k8s.io/kubernetes/pkg/registry/core/secret.
import { isJsonObject, own } from "../../base/json.ts";
import { type Causes, invalidValue, required } from "../../model/causes.ts";
import type { Secret } from "../../model/types/core.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { SERVICE_ACCOUNT_NAME_KEY, TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import { validateImmutable } from "../checks.ts";
import { countBytes, validateDataKeys, validateDataSize, validateImmutableData } from "./config-map.ts";

export const secretStrategy: Strategy<Secret> = {
  defaults(secret) {
    secret.type ??= "Opaque";
    if (!secret.stringData) return;
    const encoded = Object.entries(secret.stringData).map(([key, text]) => [key, Buffer.from(text).toString("base64")]);
    secret.data = { ...secret.data, ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },

  *validate(secret, old): Causes {
    yield* validateDataKeys(secret.data, "data");
    yield* validateDataSize(countBytes(secret.data, "base64"));
    yield* validateType(secret);
    yield* validateImmutable(secret, old, "type");
    yield* validateImmutableData(secret, old);
  },
};

function* validateType({ type, data, metadata }: Secret): Causes {
  const missing = (...keys: string[]): string[] => keys.filter((key) => own(data, key) === undefined);
  switch (type) {
    case TOKEN_SECRET_TYPE:
      if (!own(metadata.annotations, SERVICE_ACCOUNT_NAME_KEY))
        yield required(`metadata.annotations[${SERVICE_ACCOUNT_NAME_KEY}]`);
      return;
    case "kubernetes.io/dockercfg":
      return yield* validateJson(".dockercfg", own(data, ".dockercfg"));
    case "kubernetes.io/dockerconfigjson":
      return yield* validateJson(".dockerconfigjson", own(data, ".dockerconfigjson"));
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

function* validateJson(key: string, encoded: string | undefined): Causes {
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
