// The admission flags of `kubevouch serve`.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/admission.go.
import { InvalidArgumentError } from "commander";
import { ADMISSION_PLUGINS } from "../../../../server/config/options.ts";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { commaListOf } from "../../../shared/flag-values.ts";

export const ADMISSION_FLAGS: FlagGroups = {
  Admission: [
    [
      "--enable-admission-plugins <names>",
      `plug-ins that must be on; all are by default: ${ADMISSION_PLUGINS.join(", ")}`,
      commaListOf(ADMISSION_PLUGINS),
    ],
    ["--disable-admission-plugins <names>", "plug-ins to turn off", commaListOf(ADMISSION_PLUGINS)],
    [
      "--admission-control-config-file <file>",
      "an AdmissionConfiguration with credentials for webhooks, and Pod Security's defaults and exemptions",
    ],
    [
      "--webhook-service-address <namespace/name=host:port>",
      "where to reach a webhook's service, in place of its cluster DNS name; repeatable",
      parseServiceAddress,
    ],
  ],
};

function parseServiceAddress(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, service, address] = /^([-a-z0-9]+\/[-a-z0-9]+)=((?:[-\w.]+|\[[\da-fA-F:.]+\]):[1-9]\d*)$/.exec(text) ?? [];
  if (!service || !address || !URL.canParse(`https://${address}`))
    throw new InvalidArgumentError("Give NAMESPACE/NAME=HOST:PORT, such as policy/webhook=127.0.0.1:8443.");
  if (earlier.has(service)) throw new InvalidArgumentError(`${service} already has an address.`);
  return new Map([...earlier, [service, address]]);
}
