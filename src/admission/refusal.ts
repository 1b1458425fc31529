import { forbidden, type StatusCause, type StatusError } from "../model/status.ts";
import type { AdmissionRequest } from "./plugin.ts";

/** The 403 with which a plug-in turns a write down. */
export function refusal(request: AdmissionRequest, why: string, causes?: readonly StatusCause[]): StatusError {
  const { name, generateName } = (request.object ?? request.oldObject)?.metadata ?? {};
  return forbidden(request.resource, request.name || name || generateName || "", why, causes);
}
