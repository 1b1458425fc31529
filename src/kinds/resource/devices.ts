// The strategies of ResourceSlices, ResourceClaims and ResourceClaimTemplates.
// Upstream: k8s.io/kubernetes/pkg/registry/resource.

import { equalJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField } from "../../model/causes.ts";
import { dnsSubdomain } from "../../model/names.ts";
import type { KubeObject } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { ResourceSlice } from "../../model/types/storage.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import {
  givenFields,
  validateExactlyOne,
  validateImmutable,
  validateRequiredName,
  validateSetOnce,
} from "../checks.ts";
import { buildDefaulter, type Defaults, where } from "../defaults.ts";

interface ResourceClaimSpec {
  devices?: { requests?: { exactly?: { adminAccess?: boolean } }[] | null };
}

interface ResourceClaim extends KubeObject {
  spec?: ResourceClaimSpec;
  status?: { allocation?: { devices?: { results?: { adminAccess?: boolean }[] } } };
}

interface ResourceClaimTemplate extends KubeObject {
  spec?: { spec?: ResourceClaimSpec };
}

const ADMIN_ACCESS_LABEL = "resource.kubernetes.io/admin-access";
const PLACEMENTS = ["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"];
const REQUEST: Defaults = { allocationMode: "ExactCount", count: where("allocationMode", "ExactCount", () => 1) };
const RESOURCE_CLAIM_SPEC: Defaults = { devices: { requests: { exactly: REQUEST, firstAvailable: REQUEST } } };

export const resourceSliceStrategy: Strategy<ResourceSlice> = {
  *validate(slice, old): Causes {
    const { driver, pool, nodeName } = slice.spec ?? {};
    yield* validateRequiredName("spec.driver", driver);
    yield* validateRequiredName("spec.pool.name", pool?.name);
    if (nodeName !== undefined) yield* nameCause("spec.nodeName", nodeName, dnsSubdomain);
    const placements = givenFields(slice.spec).filter((field) => PLACEMENTS.includes(field));
    yield* validateExactlyOne("spec", placements, `of ${PLACEMENTS.join(", ")}`);
    yield* validateImmutable(slice, old, "spec.nodeName", "spec.driver", "spec.pool.name");
  },
};

export function resourceClaimStrategy(objects: ObjectReader): Strategy<ResourceClaim> {
  return {
    defaults: buildDefaulter({ spec: RESOURCE_CLAIM_SPEC }),

    *validate(claim, old): Causes {
      yield* validateImmutable(claim, old, "spec");
      if (!old && asksForAdminAccess(claim.spec)) yield* validateAdminAccess(objects, claim, "spec.devices.requests");
      const { allocation } = claim.status ?? {};
      if (!allocation || equalJson(allocation, old?.status?.allocation)) return;
      yield* validateSetOnce(claim, old, "status.allocation");
      if (allocation.devices?.results?.some(({ adminAccess }) => adminAccess))
        yield* validateAdminAccess(objects, claim, "status.allocation.devices.results");
    },
  };
}

export function resourceClaimTemplateStrategy(objects: ObjectReader): Strategy<ResourceClaimTemplate> {
  return {
    defaults: buildDefaulter({ spec: { spec: RESOURCE_CLAIM_SPEC } }),

    *validate(template, old): Causes {
      yield* validateImmutable(template, old, "spec");
      if (!old && asksForAdminAccess(template.spec?.spec))
        yield* validateAdminAccess(objects, template, "spec.spec.devices.requests");
    },
  };
}

function asksForAdminAccess(spec: ResourceClaimSpec | undefined): boolean {
  return spec?.devices?.requests?.some(({ exactly }) => exactly?.adminAccess) ?? false;
}

/** Admin access reaches devices that others are using, so the namespace must have been marked for it. */
function* validateAdminAccess(objects: ObjectReader, { metadata }: KubeObject, field: string): Causes {
  const labels = objects.get(NAMESPACES, "", metadata.namespace ?? "")?.metadata.labels;
  if (own(labels, ADMIN_ACCESS_LABEL) !== "true")
    yield forbiddenField(field, `adminAccess needs the label ${ADMIN_ACCESS_LABEL}=true on the namespace`);
}
