// Approves requests for a node's client certificate. It approves nothing else, and never denies.
import { type Authorizer, allows } from "../../authz/authorizer.ts";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { resourceAction } from "../../model/attributes.ts";
import { isTrue } from "../../model/conditions.ts";
import {
  CERTIFICATES_GROUP,
  KUBELET_CLIENT_SIGNER,
  SIGNING_REQUESTS,
  type SigningRequest,
  type SigningRequestSpec,
} from "../../model/types/certificates.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import type { ControllerContext } from "../controllers.ts";
import { objectionOf } from "./signer-rules.ts";

/** `authorizer` is the configured chain, which is asked about the requester. */
export function requestApprover(context: ControllerContext, authorizer: Authorizer): void {
  const { store, client, clock, queue, requireLease } = context;
  const requests = queue(async (name) => {
    const request = store.get(SIGNING_REQUESTS, "", name);
    if (!request?.spec || !isPending(request)) return;
    requireLease();
    const requested = parseSigningRequest(request.spec.request);
    if (objectionOf(KUBELET_CLIENT_SIGNER, requested, request.spec.usages ?? [])) return;
    const right = await rightOf(request.spec, requested.commonName, authorizer);
    if (right) await client.update(SIGNING_REQUESTS, approved(request, right), "approval");
    else requests.addAfter(untilNextLook(request, clock.now()), name);
  });
  store.follow(SIGNING_REQUESTS, ({ name, after }) => {
    if (after && isPending(after)) requests.add(name);
    else requests.forget(name);
  });
}

function isPending({ spec, status }: SigningRequest): boolean {
  const isDecided = isTrue(status?.conditions, "Approved") || isTrue(status?.conditions, "Denied");
  return spec?.signerName === KUBELET_CLIENT_SIGNER && !isDecided && !status?.certificate;
}

/** The subresource whose `create` entitles the requester to a certificate in this name. */
async function rightOf(spec: SigningRequestSpec, commonName: string, chain: Authorizer): Promise<string | undefined> {
  const { username = "", uid, groups = [], extra } = spec;
  for (const subresource of username === commonName ? ["selfnodeclient", "nodeclient"] : ["nodeclient"]) {
    const where = { group: CERTIFICATES_GROUP, version: "*", subresource };
    const action = resourceAction("create", "certificatesigningrequests", where);
    if (await allows(chain, { user: { username, uid, groups, extra }, action })) return subresource;
  }
  return undefined;
}

function approved(request: SigningRequest, right: string): SigningRequest {
  const message = `The requester may create certificatesigningrequests/${right}.`;
  const approval = { type: "Approved", status: "True", reason: "AutoApproved", message };
  return { ...request, status: { conditions: [...(request.status?.conditions ?? []), approval] } };
}

/** The right may yet be granted, and an authorizer outside this process gives no sign of that. */
function untilNextLook({ metadata }: SigningRequest, now: number): number {
  const age = now - Date.parse(metadata.creationTimestamp ?? "");
  return Math.min(Math.max(age / 2, SECOND), 5 * MINUTE);
}
