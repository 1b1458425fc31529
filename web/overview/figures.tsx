// The headline figures. Each leads to its list.
import type { VNode } from "preact";
import type { ListedSubject } from "../../src/analysis/overview/overview.ts";
import { countedWithCommas, formatCount } from "../../src/base/phrases.ts";
import { useExplorer } from "../context.ts";
import { isInDoubt, rulesText } from "../violations/scope.ts";

interface FigureProps {
  readonly section: string;
  readonly label: string;
  /** Absent where the sources cannot tell. */
  readonly count?: number;
  readonly note: string;
  readonly tone?: "danger" | "warn";
}

export function Figures(): VNode {
  const explorer = useExplorer();
  const { admins, escalating, nodes, findings } = explorer.overview;
  const { length: violations } = explorer.check.violations;
  const cannotTell = violations === 0 && isInDoubt(explorer);
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const ofNodes = nodes.length > 0 && {
    count: nodes.filter(({ escalation }) => escalation).length,
    note: `of ${countedWithCommas(nodes.length, "node")}`,
  };
  return (
    <div class="overview-figures">
      <Figure
        section="violations"
        label="Violations"
        count={cannotTell ? undefined : violations}
        note={cannotTell ? "cannot tell" : `under ${rulesText(explorer)}`}
      />
      <Figure section="admins" label="Are cluster-admin" {...besidesBuiltIn(admins)} />
      <Figure section="climbers" label="Can become cluster-admin" {...besidesBuiltIn(escalating)} />
      <Figure section="nodes" label="Nodes that can become it" note="none in the sources" {...ofNodes} />
      <Figure
        section="findings"
        label="Lint findings"
        count={findings.length}
        note={findings.length > 0 ? `including ${countedWithCommas(errors, "error")}` : "in roles and bindings"}
        tone={errors > 0 ? "danger" : "warn"}
      />
    </div>
  );
}

function besidesBuiltIn(list: readonly ListedSubject[]): Pick<FigureProps, "count" | "note"> {
  const count = list.filter(({ builtIn }) => !builtIn).length;
  return { count, note: `besides ${formatCount(list.length - count)} built in` };
}

function Figure({ section, label, count, note, tone = "danger" }: FigureProps): VNode {
  const show = (): void => {
    document.getElementById(section)?.focus({ preventScroll: true });
    document.getElementById(section)?.scrollIntoView();
  };
  return (
    <button type="button" class="card" onClick={show}>
      <span>{label}</span>{" "}
      <strong class={count ? tone : "muted"}>{count === undefined ? "–" : formatCount(count)}</strong>{" "}
      <small class="muted">{note}</small>
    </button>
  );
}
