// OpenID discovery: what a service needs to check this server's tokens without asking it.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/openidmetadata.go.
import { UsageError } from "../../../base/usage-error.ts";
import type { Store } from "../../../store/store.ts";
import type { KeyRing, VerifyingKey } from "../../../tokens/key-ring.ts";
import type { ServerOptions } from "../../config/options.ts";
import type { HttpResponse } from "../../transport/http.ts";
import type { PathRoutes } from "../paths.ts";

export const DISCOVERY_PATH = "/.well-known/openid-configuration";
const JWKS_PATH = "/openid/v1/jwks";
const CACHE_FOR_AN_HOUR = "public, max-age=3600";

/** `serverUrl` never comes from a request, since caches share these answers. */
export function addIssuerDiscovery(
  paths: PathRoutes,
  options: ServerOptions,
  keys: Pick<KeyRing, "verifying">,
  serverUrl: string,
  store: Pick<Store, "catchUp">,
): void {
  const [issuer] = options.serviceAccountIssuer;
  if (!isDiscoverable(issuer)) {
    if (!options.publicIssuerDiscovery) return;
    throw new UsageError(
      "--public-issuer-discovery needs the first --service-account-issuer to be an https URL without a query or a fragment",
    );
  }
  paths.add(DISCOVERY_PATH, () =>
    documentResponse("application/json", {
      issuer,
      jwks_uri: options.serviceAccountJwksUri ?? `${serverUrl}${JWKS_PATH}`,
      response_types_supported: ["id_token"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: [...new Set(keys.verifying.map(({ algorithm }) => algorithm))].sort(),
    }),
  );
  // kube-apiserver does not fetch the keys again until their max-age has passed, even for an unknown `kid`.
  const keyCaching = options.publicIssuerDiscovery ? "no-cache" : CACHE_FOR_AN_HOUR;
  paths.add(JWKS_PATH, async () => {
    // A public path skips the auth filter and its catch-up with the store, and another replica may have rotated the
    // keys.
    if (options.publicIssuerDiscovery) await store.catchUp();
    return documentResponse("application/jwk-set+json", { keys: keys.verifying.map(toJwk) }, keyCaching);
  });
  if (options.publicIssuerDiscovery) paths.makePublic(DISCOVERY_PATH, JWKS_PATH);
}

/** OpenID allows only an https URL without a query or a fragment as an issuer. */
function isDiscoverable(issuer: string): boolean {
  if (!URL.canParse(issuer)) return false;
  const { protocol, search, hash } = new URL(issuer);
  return protocol === "https:" && search === "" && hash === "";
}

function toJwk({ id, algorithm, publicKey }: VerifyingKey): object {
  return { use: "sig", kid: id, alg: algorithm, ...publicKey.export({ format: "jwk" }) };
}

function documentResponse(type: string, document: object, caching: string = CACHE_FOR_AN_HOUR): HttpResponse {
  const headers = { "content-type": type, "cache-control": caching };
  return { code: 200, headers, body: JSON.stringify(document) };
}
