// The strategies of VolumeAttachments, CSIDrivers, CSINodes and StorageClasses.
// Upstream: k8s.io/kubernetes/pkg/registry/storage.

import { equalJson } from "../../base/json.ts";
import { type Causes, duplicate, immutable, invalidValue } from "../../model/causes.ts";
import { dnsSubdomain, qualifiedName } from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { StorageClass } from "../../model/types/resource-policy.ts";
import type { CsiDriver, VolumeAttachment } from "../../model/types/storage.ts";
import type { Strategy } from "../../registry/strategy.ts";
import {
  givenFields,
  validateEnum,
  validateExactlyOne,
  validateImmutable,
  validateRequiredName,
  validateTokenLifetime,
  validateUniqueName,
} from "../checks.ts";
import { PVC_SPEC, VOLUME_SOURCES } from "../core/pod/defaults.ts";
import { buildDefaulter } from "../defaults.ts";

interface CsiNode extends KubeObject {
  spec?: { drivers?: { name?: string; nodeID?: string }[] | null };
}

export const volumeAttachmentStrategy: Strategy<VolumeAttachment> = {
  defaults: buildDefaulter({ spec: { source: { inlineVolumeSpec: { ...VOLUME_SOURCES, ...PVC_SPEC } } } }),

  *validate(attachment, old): Causes {
    const { attacher, nodeName, source } = attachment.spec ?? {};
    yield* validateRequiredName("spec.attacher", attacher);
    yield* validateRequiredName("spec.nodeName", nodeName, dnsSubdomain);
    yield* validateExactlyOne("spec.source", givenFields(source), "source");
    yield* validateImmutable(attachment, old, "spec");
  },
};

export const csiDriverStrategy: Strategy<CsiDriver> = {
  defaults: buildDefaulter({
    spec: {
      attachRequired: true,
      podInfoOnMount: false,
      volumeLifecycleModes: () => ["Persistent"],
      storageCapacity: false,
      fsGroupPolicy: "ReadWriteOnceWithFSType",
      requiresRepublish: false,
      seLinuxMount: false,
    },
  }),

  /** It has no generation until its spec first changes. */
  prepare({ metadata, spec }, old) {
    if (old && !equalJson(spec, old.spec)) metadata.generation = (old.metadata.generation ?? 0) + 1;
  },

  *validate(driver, old): Causes {
    const audiences = new Set<string>();
    for (const [index, { audience = "", expirationSeconds }] of (driver.spec?.tokenRequests ?? []).entries()) {
      if (audiences.has(audience)) yield duplicate(`spec.tokenRequests[${index}].audience`, audience);
      audiences.add(audience);
      yield* validateTokenLifetime(`spec.tokenRequests[${index}].expirationSeconds`, expirationSeconds);
    }
    yield* validateImmutable(driver, old, "spec.attachRequired", "spec.volumeLifecycleModes");
  },
};

export const csiNodeStrategy: Strategy<CsiNode> = {
  *validate({ spec }, old): Causes {
    const before = new Map(old?.spec?.drivers?.map((driver) => [driver.name, driver]));
    const names = new Set<string>();
    for (const [index, driver] of (spec?.drivers ?? []).entries()) {
      const at = `spec.drivers[${index}]`;
      yield* validateUniqueName(`${at}.name`, driver.name, names, (name) => dnsSubdomain(name.toLowerCase()));
      yield* validateRequiredName(`${at}.nodeID`, driver.nodeID);
      if (!equalJson(driver, before.get(driver.name) ?? driver)) yield immutable(at);
    }
  },
};

export const storageClassStrategy: Strategy<StorageClass> = {
  defaults: buildDefaulter({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),

  *validate(storageClass, old): Causes {
    const { provisioner, parameters = {}, reclaimPolicy, volumeBindingMode } = storageClass;
    yield* validateRequiredName("provisioner", provisioner, (name) => qualifiedName(name.toLowerCase()));
    if (Object.hasOwn(parameters, "")) yield invalidValue("parameters", "", "a parameter needs a name");
    yield* validateEnum("reclaimPolicy", reclaimPolicy, ["Delete", "Retain"]);
    yield* validateEnum("volumeBindingMode", volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]);
    yield* validateImmutable(storageClass, old, "provisioner", "parameters", "reclaimPolicy", "volumeBindingMode");
  },
};
