// Chooses an object's page by its kind.
import "./objects.css";
import type { VNode } from "preact";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { useExplorer } from "../context.ts";
import { NotFound } from "../frame/failure.tsx";
import { BindingView } from "./binding-view.tsx";
import { RoleView } from "./role-view.tsx";
import { SecretView } from "./secret-view.tsx";
import { WorkloadView } from "./workload-view.tsx";

export function ObjectView({ name }: { name: ObjectName }): VNode {
  const { kind, namespace } = name;
  const item = useExplorer().model.find(name);
  if (kind === (namespace ? "Role" : "ClusterRole")) return <RoleView name={name} />;
  if (kind === "Secret" && namespace) return <SecretView name={name} />;
  if (!item) return <NotFound what={objectText(name)} />;
  return kind.endsWith("RoleBinding") ? (
    <BindingView name={name} binding={item.object} />
  ) : (
    <WorkloadView name={name} />
  );
}
