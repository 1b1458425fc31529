import { expect, it } from "vitest";
import { inApplyOrder } from "../../../src/sources/manifests/apply-order.ts";

const manifest = ([apiVersion, kind]) => ({ object: { apiVersion, kind, metadata: {} } });

it("puts what is needed first and admission last", () => {
  const ordered = [
    ["v1", "Namespace"],
    ["apiextensions.k8s.io/v1", "CustomResourceDefinition"],
    ["v1", "ServiceAccount"],
    ["rbac.authorization.k8s.io/v1", "Role"],
    ["rbac.authorization.k8s.io/v1", "RoleBinding"],
    ["v1", "Secret"],
    ["example.test/v1", "Namespace"],
    ["v1", "Pod"],
    ["admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"],
  ].map(manifest);
  expect(inApplyOrder(ordered.toReversed())).toEqual(ordered);
});

it("keeps the order within a stage", () => {
  const given = ["Secret", "ConfigMap", "Secret"].map((kind, line) => ({ ...manifest(["v1", kind]), line }));
  expect(inApplyOrder(given)).toEqual(given);
});
