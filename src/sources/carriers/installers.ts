// The custom kinds whose controllers make roles or bindings that the object itself does not spell out.
import { fieldAt, groupKind, listAt, someValue } from "./fields.ts";

interface Installer {
  /** Each is a kind and its group. */
  readonly kinds: readonly string[];
  /** Goes on from the object's name in a sentence. */
  readonly does: string;
  /** Set where only some objects of the kind do so. */
  readonly when?: (object: unknown) => boolean;
}

const has =
  (...paths: string[]) =>
  (object: unknown) =>
    paths.some((path) => fieldAt(object, path) != null);

const INSTALLERS: readonly Installer[] = [
  {
    does: "installs an operator with its RBAC",
    kinds: [
      "Subscription.operators.coreos.com",
      "InstallPlan.operators.coreos.com",
      "ClusterExtension.olm.operatorframework.io",
      "OperatorPolicy.policy.open-cluster-management.io",
      "Provider.pkg.crossplane.io",
      "Configuration.pkg.crossplane.io",
      "FluxInstance.fluxcd.controlplane.io",
      "IstioOperator.install.istio.io",
      "Istio.sailoperator.io",
      "Installation.operator.tigera.io",
      "ArgoCD.argoproj.io",
      ...["Core", "Bootstrap", "ControlPlane", "Infrastructure", "Addon"].map(
        (type) => `${type}Provider.operator.cluster.x-k8s.io`,
      ),
    ],
  },
  {
    does: "installs a chart, which may hold RBAC",
    kinds: [
      "HelmChart.helm.cattle.io",
      "HelmChartConfig.helm.cattle.io",
      "Chart.helm.k0sproject.io",
      "Release.helm.crossplane.io",
      "Release.helm.m.crossplane.io",
      "HelmChartProxy.addons.cluster.x-k8s.io",
      "HelmRelease.helm.fluxcd.io",
      "HelmOp.fleet.cattle.io",
    ],
  },
  {
    does: "applies manifests from elsewhere, which may hold RBAC",
    kinds: [
      "GitRepo.fleet.cattle.io",
      "Bundle.fleet.cattle.io",
      "Addon.k3s.cattle.io",
      "ClusterResourceSet.addons.cluster.x-k8s.io",
      "ClusterProfile.config.projectsveltos.io",
      "Profile.config.projectsveltos.io",
      "App.kappctrl.k14s.io",
      "PackageInstall.packaging.carvel.dev",
      "RootSync.configsync.gke.io",
      "RepoSync.configsync.gke.io",
      "ManagedResource.resources.gardener.cloud",
      "Subscription.apps.open-cluster-management.io",
      "TemplateInstance.template.openshift.io",
      "Terraform.infra.contrib.fluxcd.io",
    ],
  },
  {
    does: "has its controller make roles or bindings",
    kinds: [
      "RBACDefinition.rbacmanager.reactiveops.io",
      "Tenant.capsule.clastix.io",
      "Profile.kubeflow.org",
      "ClusterPermission.rbac.open-cluster-management.io",
      "RoleTemplate.management.cattle.io",
      "GlobalRole.management.cattle.io",
      "GlobalRoleBinding.management.cattle.io",
      "ClusterRoleTemplateBinding.management.cattle.io",
      "ProjectRoleTemplateBinding.management.cattle.io",
      "ClusterAuthorizationRule.deckhouse.io",
      "AuthorizationRule.deckhouse.io",
      "ProjectRequest.project.openshift.io",
    ],
  },
  {
    does: "inherits the roles and bindings of another namespace",
    kinds: ["HierarchyConfiguration.hnc.x-k8s.io"],
    when: has("spec.parent"),
  },
  { does: "inherits the roles and bindings of another namespace", kinds: ["SubnamespaceAnchor.hnc.x-k8s.io"] },
  {
    does: "gives users the grants of a group",
    kinds: ["Group.user.openshift.io"],
    when: (object) => listAt(object, "users").length > 0,
  },
  {
    does: "generates or changes roles or bindings",
    kinds: ["ClusterPolicy.kyverno.io", "Policy.kyverno.io"],
    when: (object) =>
      listAt(object, "spec.rules").some(
        (rule) =>
          mayMakeRbac(fieldAt(rule, "generate")) ||
          (has("mutate")(rule) && namesRbac([fieldAt(rule, "match"), fieldAt(rule, "mutate.targets")])),
      ),
  },
  {
    does: "generates or changes roles or bindings",
    kinds: [
      "GeneratingPolicy.policies.kyverno.io",
      "MutatingPolicy.policies.kyverno.io",
      "Assign.mutations.gatekeeper.sh",
      "ModifySet.mutations.gatekeeper.sh",
    ],
    when: (object) => namesRbac(fieldAt(object, "spec")),
  },
];

const BY_KIND = new Map(INSTALLERS.flatMap((installer) => installer.kinds.map((kind) => [kind, installer])));

/** What the object has its controller do, if that may make RBAC. */
export function whatItInstalls(object: unknown): string | undefined {
  const installer = BY_KIND.get(groupKind(object));
  return installer && (installer.when?.(object) ?? true) ? installer.does : undefined;
}

/** The kind that a Kyverno rule generates may be a variable. */
function mayMakeRbac(generate: unknown): boolean {
  return someValue(generate, (value) => {
    const kinds = [fieldAt(value, "kind") ?? [], listAt(value, "kinds")].flat();
    return kinds.some((kind) => namesRbac(kind) || String(kind).includes("{{")) || whatItInstalls(value) !== undefined;
  });
}

function namesRbac(value: unknown): boolean {
  const name = /(?:^|\/)(?:Cluster)?Role(?:Binding)?$|rbac\.authorization\.k8s\.io/;
  return someValue(value, (text) => typeof text === "string" && name.test(text));
}
