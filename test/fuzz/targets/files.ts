// Policy and configuration files. They are only read: nothing that they name is called.
import { rmSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { readRows } from "../../../src/authn/token-file-rows.ts";
import { parsePolicyFile } from "../../../src/authz/abac/policy-file.ts";
import { UsageError } from "../../../src/base/usage-error.ts";
import { readKubeconfig, readUserKubeconfig } from "../../../src/outbound/kubeconfig.ts";
import { readAdmissionConfig } from "../../../src/server/config/admission.ts";
import { readAuditPolicy } from "../../../src/server/config/audit/policy-file.ts";
import { readAuthenticationConfig } from "../../../src/server/config/authentication/config-file.ts";
import { readAuthorizationConfig } from "../../../src/server/config/authorization/config-file.ts";
import { readConfigText } from "../../../src/server/config/config-file.ts";
import { loadCipher } from "../../../src/server/config/encryption.ts";
import { toYaml } from "../../../src/wire/yaml.ts";
import { folderWith } from "../../support/folder.ts";
import { jsonEdit, mutants, textEdit } from "../mutate.ts";
import { attempt, instanceOf } from "../oracles.ts";
import { JSON_MARKS, YAML_MARKS } from "./bodies.ts";

const log = { info() {}, warn() {}, error() {} };
const apiVersion = "apiserver.config.k8s.io/v1";
/** Stands for the path of a good kubeconfig, which is known only once the run has a folder. */
const GOOD = "GOODKUBECONFIG";
const KUBECONFIG = {
  "current-context": "a",
  contexts: [{ name: "a", context: { cluster: "a", user: "a", namespace: "a" } }],
  clusters: [{ name: "a", cluster: { server: "https://a.invalid", "tls-server-name": "a" } }],
  users: [{ name: "a", user: { token: "a" } }],
};
const IMPERSONATING = { username: "a", as: "a", "as-groups": ["a"], "as-user-extra": { a: ["a"] } };
const ABAC = {
  apiVersion: "abac.authorization.kubernetes.io/v1beta1",
  kind: "Policy",
  spec: { user: "a", group: "*", namespace: "a", resource: "pods", apiGroup: "*", readonly: true },
};
const AUDIT = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", users: ["a"], nonResourceURLs: ["/a*"] },
    { level: "Request", verbs: ["get"], resources: [{ group: "", resources: ["pods"], resourceNames: ["a"] }] },
  ],
};
const AUTHENTICATION = {
  apiVersion,
  kind: "AuthenticationConfiguration",
  anonymous: { enabled: true, conditions: [{ path: "/livez" }] },
  jwt: [
    {
      issuer: { url: "https://a.invalid", discoveryURL: "https://b.invalid/a", audiences: ["a"] },
      claimValidationRules: [{ claim: "a", requiredValue: "a" }, { expression: "claims.a == 'a'" }],
      claimMappings: {
        username: { claim: "sub", prefix: "a:" },
        groups: { expression: "claims.groups" },
        extra: [{ key: "a.invalid/a", valueExpression: "claims.a" }],
      },
      userValidationRules: [{ expression: "user.username != 'a'", message: "a" }],
    },
  ],
};
const webhook = {
  timeout: "3s",
  authorizedTTL: "1m30s",
  failurePolicy: "Deny",
  subjectAccessReviewVersion: "v1",
  matchConditionSubjectAccessReviewVersion: "v1",
  matchConditions: [{ expression: "has(request.resourceAttributes)" }],
  connectionInfo: { type: "KubeConfigFile", kubeConfigFile: GOOD },
};
const AUTHORIZATION = {
  apiVersion,
  kind: "AuthorizationConfiguration",
  authorizers: [
    { type: "Webhook", name: "a", webhook },
    { type: "RBAC", name: "rbac" },
  ],
};
const configuration = { apiVersion, kind: "WebhookAdmissionConfiguration", kubeConfigFile: GOOD };
const ADMISSION = {
  apiVersion,
  kind: "AdmissionConfiguration",
  plugins: [{ name: "ValidatingAdmissionWebhook", configuration }],
};
const keys = [16, 32].map((bytes) => ({ name: `a${bytes}`, secret: Buffer.alloc(bytes, "a").toString("base64") }));
const ENCRYPTION = {
  apiVersion,
  kind: "EncryptionConfiguration",
  resources: [{ resources: ["secrets", "*.apps"], providers: [{ aesgcm: { keys } }, { identity: {} }] }],
};

const yamlOf = (...seeds) =>
  fc.oneof(mutants(seeds, jsonEdit, 3).map(toYaml), mutants(seeds.map(toYaml), textEdit(YAML_MARKS), 3));

/** Some file systems flush a file that is written over. */
function replaceFile(path, text) {
  rmSync(path, { force: true });
  writeFileSync(path, text);
}

function fileTarget(inputs, read) {
  return {
    runs: 150,
    inputs,
    start: (onFinished) => folderWith({ good: toYaml(KUBECONFIG) }, onFinished),
    check(text, folder) {
      replaceFile(`${folder}/file`, text.replaceAll(GOOD, `${folder}/good`));
      return attempt(() => read(`${folder}/file`, folder), instanceOf(UsageError));
    },
  };
}

function readAsWebhookCredentials(path, folder) {
  replaceFile(`${folder}/admission`, toYaml(ADMISSION).replace(GOOD, path));
  return readAdmissionConfig(`${folder}/admission`, log).webhookCredentials.validating("a.invalid:443");
}

export const FILE_TARGETS = {
  abac: fileTarget(
    mutants(mutants([ABAC, { user: "a" }], jsonEdit, 2).map(JSON.stringify), textEdit([...JSON_MARKS, "\n", "#"]), 1),
    (path) => parsePolicyFile(path, readConfigText(path), log),
  ),
  "audit-policy": fileTarget(yamlOf(AUDIT), readAuditPolicy),
  "authentication-config": fileTarget(yamlOf(AUTHENTICATION), (path) => readAuthenticationConfig(path, [])),
  "authorization-config": fileTarget(yamlOf(AUTHORIZATION), readAuthorizationConfig),
  "admission-config": fileTarget(yamlOf(ADMISSION), (path) => readAdmissionConfig(path, log)),
  "encryption-config": fileTarget(yamlOf(ENCRYPTION), loadCipher),
  "token-file": fileTarget(mutants(['a1,a,1,"b,c"\nb2,b,2\n'], textEdit([...',;"\n\r#\ufeff'])), readRows),
  kubeconfig: fileTarget(yamlOf(KUBECONFIG), readKubeconfig),
  "webhook-kubeconfig": fileTarget(yamlOf(KUBECONFIG), readAsWebhookCredentials),
  "user-kubeconfig": fileTarget(
    yamlOf(KUBECONFIG, { ...KUBECONFIG, users: [{ name: "a", user: IMPERSONATING }] }),
    (path) => readUserKubeconfig([path]),
  ),
};
