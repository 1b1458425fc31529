import "./subject.css";
import type { VNode } from "preact";
import { isNamed, subjectArgument } from "../../src/analysis/explorer/subject-facts.ts";
import { type Subject, userOf } from "../../src/analysis/shared/subjects.ts";
import { useExplorer } from "../context.ts";
import { targetsOf } from "../indexes.ts";
import { Heading } from "../parts/heading.tsx";
import { PermissionsView } from "../permissions/permissions-view.tsx";
import { ReachView } from "../reach/reach-view.tsx";
import { canHref, subjectHref, TABS, type Tab } from "../routes.ts";
import { BindingsTab, hasPods } from "./bindings-tab.tsx";

const LABELS: Record<Tab, string> = { permissions: "Permissions", reach: "Reach", bindings: "Bindings" };

export function SubjectView({ holder, tab }: { holder: Subject; tab: Tab }): VNode {
  return (
    <>
      <Heading name={{ namespace: "", ...holder }}>
        <Facts holder={holder} />
      </Heading>
      <nav class="subject-tabs" aria-label="Views of this subject">
        {TABS.map((each) => (
          <a key={each} href={subjectHref(holder, each)} aria-current={each === tab ? "page" : undefined}>
            {each === "bindings" && hasPods(holder) ? "Bindings and pods" : LABELS[each]}
          </a>
        ))}
        <a
          class="button"
          href={canHref({
            as: subjectArgument(holder),
            namespace: "namespace" in holder ? holder.namespace : undefined,
          })}
        >
          Can it…?
        </a>
      </nav>
      {tab === "reach" && <ReachView holder={holder} />}
      {tab === "permissions" && <PermissionsView holder={holder} />}
      {tab === "bindings" && <BindingsTab holder={holder} />}
    </>
  );
}

function Facts({ holder }: { holder: Subject }): VNode {
  const explorer = useExplorer();
  const isKnown = explorer.model.find({ namespace: "", ...holder }) || isNamed(targetsOf(explorer), holder);
  const groups = userOf(holder).groups.filter((name) => holder.kind !== "Group" || name !== holder.name);
  return (
    <>
      {groups.length > 0 && (
        <span class="subject-groups">
          {holder.kind === "Group" ? "Its members are also in" : "In the groups"}
          {groups.map((name) => (
            <a key={name} href={subjectHref({ kind: "Group", name })}>
              {name}
            </a>
          ))}
        </span>
      )}
      {!isKnown && <span class="badge warn">Nothing in the sources names it, so it has only what its groups have</span>}
    </>
  );
}
