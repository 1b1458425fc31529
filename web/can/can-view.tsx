// The form of `kubevouch can-i`. It answers at each key, and its state is the URL.
import "./can.css";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { search } from "../../src/analysis/explorer/search.ts";
import { subjectArgument } from "../../src/analysis/explorer/subject-facts.ts";
import { REQUEST_VERBS } from "../../src/analysis/shared/question.ts";
import { type Explorer, searchIndexOf, useExplorer } from "../context.ts";
import { subjectNamed, useQuery } from "../routes.ts";
import { Answer } from "./answer.tsx";

const VERBS = [...REQUEST_VERBS, "bind", "escalate", "impersonate"];
const SUBRESOURCES = ["exec", "log", "portforward", "proxy", "scale", "status", "token"];
const MAX_SUGGESTIONS = 20;

export function CanView(): VNode {
  const explorer = useExplorer();
  const { model } = explorer;
  const [query] = useQuery();
  const subjects = useMemo(() => subjectsLike(explorer, query.as), [explorer, query.as]);
  const types = useMemo(() => [...new Set(model.types.map(({ id }) => id))].sort(), [model]);
  const namespaces = useMemo(() => model.namespaces(), [model]);
  return (
    <>
      <h1>Can this subject…?</h1>
      <form class="card can-form" onSubmit={(event) => event.preventDefault()}>
        <Field
          name="as"
          label="Subject"
          hint="sa/NAMESPACE/NAME, node/NAME, user/NAME, group/NAME"
          options={subjects}
        />
        <Field name="verb" label="Verb" hint="get" options={VERBS} />
        <Field name="target" label="Resource or URL" hint="secrets, secrets/NAME or /metrics" options={types} />
        <GroupsField />
        <Field name="subresource" label="Subresource" hint="none" options={SUBRESOURCES} />
        <Field name="namespace" label="Namespace" hint="all namespaces at once" options={namespaces} />
      </form>
      <Answer query={query} />
    </>
  );
}

interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly hint: string;
  readonly options: readonly string[];
}

function Field({ name, label, hint, options }: FieldProps): VNode {
  const [query, change] = useQuery();
  return (
    <div>
      <label for={`can-${name}`}>{label}</label>
      <input
        id={`can-${name}`}
        list={`can-${name}-options`}
        placeholder={hint}
        autocomplete="off"
        spellcheck={false}
        value={query[name] ?? ""}
        onInput={(event) => change({ [name]: event.currentTarget.value || undefined })}
      />
      <datalist id={`can-${name}-options`}>
        {options.map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </div>
  );
}

/** A group's name can hold commas and spaces, as those of LDAP do, so each has a line. */
function GroupsField(): VNode {
  const [{ groups = "" }, change] = useQuery();
  return (
    <div>
      <label for="can-groups">Further groups</label>
      <textarea
        id="can-groups"
        rows={groups.split("\n").length}
        placeholder="none; one on each line"
        spellcheck={false}
        value={groups}
        onInput={(event) => change({ groups: event.currentTarget.value || undefined })}
      />
    </div>
  );
}

function subjectsLike(explorer: Explorer, text: string | undefined): string[] {
  if (!text) return [];
  const subjects = searchIndexOf(explorer).filter(({ object }) => subjectNamed(object));
  const { found } = search(subjects, text.replace(/^(sa|node|user|group)\//, ""), MAX_SUGGESTIONS);
  return found.flatMap((object) => subjectNamed(object) ?? []).map(subjectArgument);
}
