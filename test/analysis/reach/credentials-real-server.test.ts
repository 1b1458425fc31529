// The steps that gain Secrets, tokens, identities and rights, each claimed by `reach` and performed on kube-apiserver.
// They share one file so that they share one control plane.
import { describe } from "vitest";
import { describeOnRealServer } from "../../support/reach-real-server.ts";
import { identitySteps } from "./performed/identities.ts";
import { roleSteps } from "./performed/roles.ts";
import { secretVerbs } from "./performed/secret-verbs.ts";
import { tokenSteps } from "./performed/tokens.ts";

describeOnRealServer("on Kubernetes 1.34", (scene) => {
  describe("what each verb returns of a Secret", () => secretVerbs(scene));
  describe("tokens", () => tokenSteps(scene));
  describe("identities", () => identitySteps(scene));
  describe("roles", () => roleSteps(scene));
});
