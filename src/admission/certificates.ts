// The three plug-ins that guard CertificateSigningRequests.

import type { Awaitable } from "../base/async.ts";
import { equivalent } from "../base/json.ts";
import { messageOf } from "../base/usage-error.ts";
import { resourceAction } from "../model/attributes.ts";
import {
  CERTIFICATES_GROUP,
  CLIENT_SIGNER,
  SIGNING_REQUESTS,
  type SigningRequest,
} from "../model/types/certificates.ts";
import { MASTERS } from "../model/users.ts";
import { parseSigningRequest, type Requested } from "../pki/signing-request.ts";
import type { AdmissionPlugin, AdmissionRequest } from "./plugin.ts";
import { refusal } from "./refusal.ts";

type Write = AdmissionRequest<SigningRequest>;

/** Every write to `/approval`, a denial too, needs `approve` on the signer. */
export function certificateApproval(): AdmissionPlugin {
  return validating("UPDATE", "approval", (write) => requireOnSigner(write, "approve"));
}

/** A write that changes the status needs `sign` on the signer. */
export function certificateSigning(): AdmissionPlugin {
  return validating("UPDATE", "status", (write) =>
    equivalent(write.object?.status, write.oldObject?.status) ? undefined : requireOnSigner(write, "sign"),
  );
}

/** No authorizer can limit system:masters, so nobody may ask for a client certificate in that group. */
export function certificateSubjectRestriction(): AdmissionPlugin {
  return validating("CREATE", "", (write) => {
    if (write.object?.spec?.signerName === CLIENT_SIGNER && requestedIn(write).organizations.includes(MASTERS))
      throw refusal(write, `the signer ${CLIENT_SIGNER} may not be asked for the group ${MASTERS}`);
  });
}

/** What the written request asks for. One that cannot be read is refused. */
export function requestedIn(write: AdmissionRequest): Requested {
  try {
    return parseSigningRequest((write as Write).object?.spec?.request);
  } catch (thrown) {
    throw refusal(write, `spec.request cannot be read: ${messageOf(thrown)}`);
  }
}

function validating(
  operation: Write["operation"],
  subresource: string,
  check: (write: Write) => Awaitable<void>,
): AdmissionPlugin {
  return {
    validate(write: AdmissionRequest): Awaitable<void> {
      if (write.resource === SIGNING_REQUESTS && write.operation === operation && write.subresource === subresource)
        return check(write as Write);
    },
  };
}

/** The signer is the stored one, never one that the body names. */
async function requireOnSigner(write: Write, verb: string): Promise<void> {
  const signer = write.oldObject?.spec?.signerName ?? "";
  for (const name of [signer, `${signer.split("/", 1)[0]}/*`]) {
    if (await write.may(resourceAction(verb, "signers", { group: CERTIFICATES_GROUP, version: "*", name }))) return;
  }
  const needed = `the verb "${verb}" on signers.${CERTIFICATES_GROUP} for the name ${JSON.stringify(signer)}`;
  throw refusal(write, `user ${JSON.stringify(write.user.username)} lacks ${needed}`);
}
