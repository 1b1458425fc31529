import { parseBoolean } from "../flag-values.ts";

import type { FlagGroups } from "./flag.ts";

export const AUTHENTICATION_FLAGS: FlagGroups = {
  Authentication: [
    ["--client-ca-file <file>", "the only CAs trusted for client certificates; no admin kubeconfig is written"],
    ["--token-auth-file <file>", 'static tokens, as CSV: token,user,uid,"group,group"'],
    ["--anonymous-auth [bool]", "treat requests without credentials as system:anonymous", parseBoolean],
  ],
};
