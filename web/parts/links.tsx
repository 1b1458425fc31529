import type { VNode } from "preact";
import type { Subject } from "../../src/analysis/shared/subjects.ts";
import type { ObjectName } from "../../src/authz/evidence.ts";
import { unicodeEscape } from "../../src/base/text.ts";
import { useExplorer } from "../context.ts";
import { holderNamed, objectHref, subjectHref, type Tab } from "../routes.ts";

/** These have a page even where the sources only name them. */
const ALWAYS_LINKED = ["Secret", "Role", "ClusterRole"];

interface Named {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function SubjectLink({ holder, tab }: { holder: Subject; tab?: Tab }): VNode {
  return (
    <a class="named" href={subjectHref(holder, tab)}>
      <Name of={holder} />
    </a>
  );
}

/** Plain text where the page knows nothing more of the object. */
export function ObjectLink({ name }: { name: ObjectName }): VNode {
  const { model } = useExplorer();
  const hasPage = ALWAYS_LINKED.includes(name.kind) || holderNamed(name) || model.find(name);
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
      <bdi class="named-name">{visible(namespace ? `${namespace}/${name}` : name)}</bdi>
    </>
  );
}

/** Characters that hide or turn the text around would let one name pass for another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split("").map(unicodeEscape).join(""));
}
