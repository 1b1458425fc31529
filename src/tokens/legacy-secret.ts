// The type, annotations and labels of a Secret that holds a legacy token.
import { own } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import type { ServiceAccount } from "../model/types/core.ts";

export const TOKEN_SECRET_TYPE = "kubernetes.io/service-account-token";
export const SERVICE_ACCOUNT_NAME_KEY = "kubernetes.io/service-account.name";
export const SERVICE_ACCOUNT_UID_KEY = "kubernetes.io/service-account.uid";
export const LAST_USED = "kubernetes.io/legacy-token-last-used";
export const INVALID_SINCE = "kubernetes.io/legacy-token-invalid-since";

/** The ConfigMap whose `since` is the day from which use has been recorded. */
export const TRACKING_CONFIG_MAP = {
  namespace: "kube-system",
  name: "kube-apiserver-legacy-service-account-token-tracking",
};

export function serviceAccountNameOf({ metadata }: KubeObject): string {
  return own(metadata.annotations, SERVICE_ACCOUNT_NAME_KEY) ?? "";
}

/** A Secret without the uid annotation belongs to whichever ServiceAccount has the name. */
export function belongsTo(secret: KubeObject, { metadata }: ServiceAccount): boolean {
  const uid = own(secret.metadata.annotations, SERVICE_ACCOUNT_UID_KEY);
  return serviceAccountNameOf(secret) === metadata.name && (!uid || uid === metadata.uid);
}

/** Only its entry in the ServiceAccount's `secrets` shows that a Secret was generated, and not made by hand. */
export function isAutomatic(secret: KubeObject, serviceAccount: ServiceAccount): boolean {
  return (
    belongsTo(secret, serviceAccount) &&
    (serviceAccount.secrets ?? []).some(({ name }) => name === secret.metadata.name)
  );
}

/** The UTC date, as the labels hold it. */
export function dayOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().slice(0, 10);
}

/** When that day starts. Undefined unless the text is a date of the calendar. */
export function parseDay(text: string | undefined): number | undefined {
  const start = Date.parse(`${text}T00:00:00Z`);
  return !Number.isNaN(start) && dayOf(start) === text ? start : undefined;
}
