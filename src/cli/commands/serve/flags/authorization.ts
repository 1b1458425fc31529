// The authorization flags of `kubevouch serve`.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/authorization.go.
import { AUTHORIZATION_MODES } from "../../../../server/config/options.ts";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { commaListOf, oneOf, parseDuration } from "../../../shared/flag-values.ts";

export const AUTHORIZATION_FLAGS: FlagGroups = {
  Authorization: [
    [
      "--authorization-mode <modes>",
      `the authorizers to ask, in order: ${AUTHORIZATION_MODES.join(", ")}`,
      commaListOf(AUTHORIZATION_MODES),
    ],
    ["--authorization-config <file>", "an AuthorizationConfiguration, in place of the mode and the webhook flags"],
    ["--authorization-policy-file <file>", "the ABAC policies, one JSON object a line"],
    ["--authorization-webhook-config-file <file>", "a kubeconfig for the server that the Webhook mode asks"],
    [
      "--authorization-webhook-version <version>",
      "of the reviews sent: v1 or v1beta1 (default: v1beta1)",
      oneOf(["v1", "v1beta1"]),
    ],
    [
      "--authorization-webhook-cache-authorized-ttl <duration>",
      "how long an allow is kept (default: 5m)",
      parseDuration,
    ],
    [
      "--authorization-webhook-cache-unauthorized-ttl <duration>",
      "how long any other answer is kept (default: 30s)",
      parseDuration,
    ],
  ],
};
