// The admission flags of `kubevouch serve`.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/options/admission.go.
import { InvalidArgumentError } from "commander";
import { ADMISSION_PLUGINS, OPTIONAL_ADMISSION_PLUGINS } from "../../../../server/config/options.ts";
import type { FlagGroups } from "../../../shared/flag-values.ts";
import { commaList, commaListOf, parseBoolean } from "../../../shared/flag-values.ts";

const DEFAULT_PLUGINS = ADMISSION_PLUGINS.filter((name) => !OPTIONAL_ADMISSION_PLUGINS.includes(name));

/** Upstream's other plug-ins. To ask that one be off is to ask for what is so. */
const ABSENT_PLUGINS = [
  "AlwaysAdmit",
  "AlwaysDeny",
  "AlwaysPullImages",
  "ClusterTrustBundleAttest",
  "DenyServiceExternalIPs",
  "EventRateLimit",
  "ExtendedResourceToleration",
  "ImagePolicyWebhook",
  "LimitPodHardAntiAffinityTopology",
  "MutatingAdmissionPolicy",
  "NamespaceAutoProvision",
  "NamespaceExists",
  "PodNodeSelector",
  "PodTolerationRestriction",
  "PodTopologyLabels",
];

export const ADMISSION_FLAGS: FlagGroups = {
  Admission: [
    [
      "--enable-admission-plugins <names>",
      `plug-ins to turn on: ${OPTIONAL_ADMISSION_PLUGINS.join(", ")}; these are on by default: ${DEFAULT_PLUGINS.join(", ")}`,
      commaListOf(ADMISSION_PLUGINS),
    ],
    ["--disable-admission-plugins <names>", "plug-ins to turn off", parseDisabledPlugins],
    ["--allow-privileged [bool]", "accept pods and templates with privileged containers", parseBoolean],
    [
      "--default-not-ready-toleration-seconds <seconds>",
      "how long a pod stays on a node that is not ready",
      parseSeconds,
    ],
    [
      "--default-unreachable-toleration-seconds <seconds>",
      "how long a pod stays on a node that cannot be reached",
      parseSeconds,
    ],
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

function parseDisabledPlugins(text: string, earlier?: readonly string[]): string[] {
  const present = commaList(text).filter((name) => !ABSENT_PLUGINS.includes(name));
  return commaListOf(ADMISSION_PLUGINS)(present.join(), earlier);
}
parseDisabledPlugins.choices = ADMISSION_PLUGINS;
parseDisabledPlugins.isList = true;

function parseSeconds(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("Give a whole number of seconds, such as 300.");
  return Number(text);
}

function parseServiceAddress(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, service, address] = /^([-a-z0-9]+\/[-a-z0-9]+)=((?:[-\w.]+|\[[\da-fA-F:.]+\]):[1-9]\d*)$/.exec(text) ?? [];
  if (!service || !address || !URL.canParse(`https://${address}`))
    throw new InvalidArgumentError("Give NAMESPACE/NAME=HOST:PORT, such as policy/webhook=127.0.0.1:8443.");
  if (earlier.has(service)) throw new InvalidArgumentError(`${service} already has an address.`);
  return new Map([...earlier, [service, address]]);
}
