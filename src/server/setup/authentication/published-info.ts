import type { AuthenticationInfo } from "../../../controllers/authentication-info.ts";
import type { StringMap } from "../../../model/objects.ts";
import type { AuthenticationOptions } from "../../config/authentication/options.ts";
import type { ServerDeps } from "../server-deps.ts";

/** The CAs and the front proxy's flags, in the form in which other API servers read them. */
export function publishedInfo({ options, keys }: ServerDeps): AuthenticationInfo {
  return {
    data: () => ({
      "client-ca-file": keys.clientAuthorities.join(""),
      ...(options.requestheaderClientCaFile && {
        "requestheader-client-ca-file": keys.proxyAuthorities.join(""),
        ...proxyFlags(options),
      }),
    }),
    onChange: (listener) => keys.onChange(listener),
  };
}

function proxyFlags(options: AuthenticationOptions): StringMap {
  const list = (values: readonly string[] = []): string => JSON.stringify([...new Set(values)]);
  return {
    "requestheader-allowed-names": list(options.requestheaderAllowedNames),
    "requestheader-username-headers": list(options.requestheaderUsernameHeaders),
    "requestheader-group-headers": list(options.requestheaderGroupHeaders),
    "requestheader-extra-headers-prefix": list(options.requestheaderExtraHeadersPrefix),
    ...(options.requestheaderUidHeaders?.length
      ? { "requestheader-uid-headers": list(options.requestheaderUidHeaders) }
      : {}),
  };
}
