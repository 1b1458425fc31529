// Says what follows from the loss of a record: access that had been taken away, and other objects that go with it.
import { NAMESPACES } from "../model/types/core.ts";
import { CRDS } from "../model/types/crd.ts";
import { REVOCATIONS } from "../model/types/kubevouch.ts";
import { RBAC_GROUP } from "../model/types/rbac.ts";
import { parseKey } from "../store/encoding.ts";
import type { Damage } from "../store/lmdb/scan.ts";

/** These only grant or identify, so without one of them nobody can do more. */
const GRANTING = new Set(["secrets", "pods", "certificatesigningrequests.certificates.k8s.io"]);
const DEFAULT_POLICY = /^(system:.*|cluster-admin|admin|edit|view|extension-apiserver-authentication-reader)$/;

/** A new object of the same name has another uid, and inherits nothing. */
export function whatElseIsLost({ key, isHarmless }: Damage): string | undefined {
  if (isHarmless || key === undefined) return undefined;
  const { resource } = parseKey(key);
  if (resource === CRDS) return "all objects of its kind are deleted, at the latest when the CRD is made again";
  if (resource === NAMESPACES) return "all objects in it are deleted, at the latest when the namespace is made again";
  return "the garbage collector deletes any objects that it owns";
}

/** Undefined only where it certainly could not. */
export function howAccessCouldReturn({ key, isHarmless }: Damage): string | undefined {
  if (isHarmless) return undefined;
  if (key === undefined) return "a deletion, a change or a Revocation may be lost, and nothing tells which";
  const { resource, name } = parseKey(key);
  if (resource === REVOCATIONS) return "the credentials that this Revocation ended would work again";
  const isRbac = resource.endsWith(`.${RBAC_GROUP}`);
  if ((isRbac && DEFAULT_POLICY.test(name)) || (resource === "serviceaccounts" && name === "default"))
    return "the server would make it anew, without the restrictions that it may have had";
  if (isRbac || resource === "serviceaccounts" || GRANTING.has(resource)) return undefined;
  return "whatever it restricts, as a policy, a webhook, a label or a policy's parameter does, would be allowed";
}
