// The kinds of storage.k8s.io.

import { equalJson } from "../../base/json.ts";
import { type Causes, duplicate, immutable } from "../../model/causes.ts";
import { dnsSubdomain } from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { CsiDriver, VolumeAttachment } from "../../model/types/storage.ts";
import type { Strategy } from "../../registry/strategy.ts";
import {
  exactlyOne,
  fixed,
  fixedCauses,
  givenFields,
  requiredName,
  tokenLifetimeCauses,
  uniqueName,
} from "../checks.ts";
import { CLAIM_SPEC, VOLUME_SOURCES } from "../core/pod/defaults.ts";
import { filler } from "../defaults.ts";

interface CsiNode extends KubeObject {
  spec?: { drivers?: { name?: string; nodeID?: string }[] | null };
}

export const attachmentStrategy: Strategy<VolumeAttachment> = {
  defaults: filler({ spec: { source: { inlineVolumeSpec: { ...VOLUME_SOURCES, ...CLAIM_SPEC } } } }),

  *validate(attachment, old): Causes {
    const { attacher, nodeName, source } = attachment.spec ?? {};
    yield* requiredName("spec.attacher", attacher);
    yield* requiredName("spec.nodeName", nodeName, dnsSubdomain);
    yield* exactlyOne("spec.source", givenFields(source), "source");
    yield* fixedCauses(attachment, old, "spec");
  },
};

export const csiDriverStrategy: Strategy<CsiDriver> = {
  defaults: filler({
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
      yield* tokenLifetimeCauses(`spec.tokenRequests[${index}].expirationSeconds`, expirationSeconds);
    }
    yield* fixedCauses(driver, old, "spec.attachRequired", "spec.volumeLifecycleModes");
  },
};

export const csiNodeStrategy: Strategy<CsiNode> = {
  *validate({ spec }, old): Causes {
    const before = new Map(old?.spec?.drivers?.map((driver) => [driver.name, driver]));
    const names = new Set<string>();
    for (const [index, driver] of (spec?.drivers ?? []).entries()) {
      const at = `spec.drivers[${index}]`;
      yield* uniqueName(`${at}.name`, driver.name, names, (name) => dnsSubdomain(name.toLowerCase()));
      yield* requiredName(`${at}.nodeID`, driver.nodeID);
      if (!equalJson(driver, before.get(driver.name) ?? driver)) yield immutable(at);
    }
  },
};

export const storageClassStrategy: Strategy = {
  defaults: filler({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),
  validate: fixed("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
};
