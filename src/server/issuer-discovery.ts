// OpenID discovery: what a service needs to check this server's tokens without asking it.
import type { KeyRing, VerifyingKey } from "../tokens/key-ring.ts";
import type { HttpResponse } from "./http.ts";
import type { ServerOptions } from "./options.ts";
import type { PathRoutes } from "./paths.ts";

const JWKS_PATH = "/openid/v1/jwks";

/** `serverUrl` never comes from a request, since caches share these answers. */
export function addIssuerDiscovery(
  paths: PathRoutes,
  options: ServerOptions,
  keys: Pick<KeyRing, "verifying">,
  serverUrl: string,
): void {
  const [issuer] = options.serviceAccountIssuer;
  if (!isDiscoverable(issuer)) return;
  paths.add("/.well-known/openid-configuration", () =>
    published("application/json", {
      issuer,
      jwks_uri: options.serviceAccountJwksUri ?? `${serverUrl}${JWKS_PATH}`,
      response_types_supported: ["id_token"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: [...new Set(keys.verifying.map(({ algorithm }) => algorithm))].sort(),
    }),
  );
  paths.add(JWKS_PATH, () => published("application/jwk-set+json", { keys: keys.verifying.map(jwkOf) }));
}

/** OpenID allows only an https URL without a query or a fragment as an issuer. */
function isDiscoverable(issuer: string): boolean {
  if (!URL.canParse(issuer)) return false;
  const { protocol, search, hash } = new URL(issuer);
  return protocol === "https:" && search === "" && hash === "";
}

function jwkOf({ id, algorithm, publicKey }: VerifyingKey): object {
  return { use: "sig", kid: id, alg: algorithm, ...publicKey.export({ format: "jwk" }) };
}

function published(type: string, document: object): HttpResponse {
  const headers = { "content-type": type, "cache-control": "public, max-age=3600" };
  return { code: 200, headers, body: JSON.stringify(document) };
}
