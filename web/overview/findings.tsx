// Lint's findings, and the problems that were noticed while the sources were read.
import type { ComponentChildren, VNode } from "preact";
import type { Finding } from "../../src/analysis/lint/lint.ts";
import type { SourceProblem } from "../../src/sources/inventory/inventory.ts";
import { useExplorer } from "../context.ts";
import { Name, Origin } from "../parts/index.ts";
import { visible } from "../parts/links.tsx";
import { BoundedTable, Section } from "./section.tsx";

const PROBLEMS = { refused: "left out", "dropped-field": "field dropped", duplicate: "written twice" };

export function Findings(): VNode {
  const { findings } = useExplorer().overview;
  return (
    <Section id="findings" title="Lint findings" hint="Rules and bindings that do not mean what they seem to">
      {findings.length > 0 ? (
        <BoundedTable
          id="findings"
          rows={findings}
          columns={[["Object", "lead"], "Finding", ["Check", "check"]]}
          cells={findingCells}
        />
      ) : (
        <p>No findings.</p>
      )}
    </Section>
  );
}

export function Problems(): VNode | null {
  const { problems } = useExplorer().overview;
  if (problems.length === 0) return null;
  return (
    <Section
      id="problems"
      title="Problems in the sources"
      hint="What a server would refuse or drop counts in no answer here"
    >
      <BoundedTable
        id="problems"
        rows={problems}
        columns={[["Object", "lead"], "Problem", ["Effect", "check"]]}
        cells={problemCells}
      />
    </Section>
  );
}

function findingCells({ object, file, line = 0, severity, id, message, fix }: Finding): VNode[] {
  const [kind = "", ...name] = object.split(" ");
  return [
    <Place kind={kind} name={name.join(" ")} file={file} line={line} />,
    <>
      <div>{visible(message)}</div>
      <div class="muted">Fix: {visible(fix)}</div>
    </>,
    <>
      <span class={`badge ${severity === "error" ? "danger" : "warn"}`}>{severity}</span>
      <div class="origin">{id}</div>
    </>,
  ];
}

function problemCells({ problem, message, ...place }: SourceProblem): ComponentChildren[] {
  return [
    <Place {...place} />,
    visible(message),
    <span class={`badge ${problem === "refused" ? "danger" : "warn"}`}>{PROBLEMS[problem]}</span>,
  ];
}

function Place({
  file,
  line,
  ...object
}: Pick<SourceProblem, "kind" | "namespace" | "name" | "line"> & { file?: string }): VNode {
  return (
    <>
      <div>
        <Name of={object} />
      </div>
      <Origin origin={file === undefined ? { from: "cluster" } : { from: "file", file, line }} />
    </>
  );
}
