import { kubeconfigOf, saved } from "../outbound/support.ts";
import { folderWith } from "../support/folder.ts";

export const RBAC = { type: "RBAC", name: "rbac" };
export const reply = (status) => [200, { status }];

export const webhookEntry = (server, more = {}, name = "hook") => ({
  type: "Webhook",
  name,
  webhook: {
    timeout: "3s",
    failurePolicy: "NoOpinion",
    subjectAccessReviewVersion: "v1",
    matchConditionSubjectAccessReviewVersion: "v1",
    connectionInfo: { type: "KubeConfigFile", kubeConfigFile: saved(kubeconfigOf(server)) },
    ...more,
  },
});

export const configText = (authorizers, version = "v1") =>
  JSON.stringify({ apiVersion: `apiserver.config.k8s.io/${version}`, kind: "AuthorizationConfiguration", authorizers });

export const configFile = (...given) => `${folderWith({ config: configText(...given) })}/config`;
