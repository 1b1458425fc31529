// Links to the pages of subjects and objects.
import type { VNode } from "preact";
import type { Subject } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { unicodeEscape } from "../../src/base/text.ts";
import { useExplorer } from "../context.ts";
import { objectHref, subjectHref, subjectNamed, type Tab } from "../routes.ts";

/** These kinds have a page even where the sources only refer to the object. */
const ALWAYS_LINKED = ["Secret", "Role", "ClusterRole"];

interface Named {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function SubjectLink({ subject, tab }: { subject: Subject; tab?: Tab }): VNode {
  return (
    <a class="named" href={subjectHref(subject, tab)}>
      <Name of={subject} />
    </a>
  );
}

/** Plain text where the page knows nothing more of the object. */
export function ObjectLink({ name }: { name: ObjectName }): VNode {
  const { model } = useExplorer();
  const hasPage = ALWAYS_LINKED.includes(name.kind) || subjectNamed(name) || model.find(name);
  return hasPage ? (
    <a class="named" href={objectHref(name)}>
      <Name of={name} />
    </a>
  ) : (
    <span class="named">
      <Name of={name} />
    </span>
  );
}

export function Name({ of: { kind, namespace, name } }: { of: Named }): VNode {
  return (
    <>
      <span class="named-kind">{visible(kind)}</span>{" "}
      <bdi class="named-name">{breakable(visible(namespace ? `${namespace}/${name}` : name))}</bdi>
    </>
  );
}

/** Lets a long name or path break between its parts. Browsers do that only at hyphens. */
export function breakable(text: string): (string | VNode)[] {
  return text
    .split(/(?<=[/.:,@])(?=[a-z])(?!ya?ml\b|json\b)/i)
    .flatMap((part, index) => (index > 0 ? [<wbr />, part] : part));
}

/** Characters that hide or turn the text around would let one name pass for another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split("").map(unicodeEscape).join(""));
}
