// A table of a role's rules.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type PlacedRule, placedRules } from "../../src/analysis/explorer/role-facts.ts";
import { objectText } from "../../src/analysis/shared/rule-text.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { useExplorer } from "../context.ts";
import { ObjectLink, Origin } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";

export function RuleListing({ role, note }: { role: ObjectName; note?: string }): VNode {
  const { model } = useExplorer();
  const rules = useMemo(() => placedRules(model, role), [model, role]);
  const cells = ({ rule, origin, aggregatedFrom }: PlacedRule): VNode[] => [
    <Words words={rule.verbs ?? []} />,
    <>
      <Words words={[...(rule.resources ?? []), ...(rule.nonResourceURLs ?? [])]} />
      {rule.resourceNames?.length ? (
        <div class="muted">
          only <Words words={rule.resourceNames.map((name) => JSON.stringify(name))} />
        </div>
      ) : null}
    </>,
    <Words words={rule.apiGroups?.map((group) => group || '"" (core)') ?? []} />,
    <>
      {aggregatedFrom !== undefined && (
        <div>
          <ObjectLink name={{ ...role, name: aggregatedFrom }} />
        </div>
      )}
      <Origin origin={origin} />
    </>,
  ];
  return (
    <div class="rules">
      <Listing
        title="Rules"
        columns={["Verbs", "Resources or URLs", "API groups", "Source"]}
        rows={rules ?? []}
        cells={cells}
        note={note}
        empty={rules ? "It grants nothing." : `${objectText(role)} is not in the sources, so it grants nothing.`}
      />
    </div>
  );
}

function Words({ words }: { words: readonly string[] }): VNode {
  return (
    <span class="rule">
      {words.map((word, index) => (
        <bdi key={word}>
          {word === "*" ? <span class="badge warn">* all</span> : word}
          {index < words.length - 1 && ", "}
        </bdi>
      ))}
    </span>
  );
}
