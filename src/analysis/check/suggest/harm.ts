// What an edit would break besides a way: requests of an audit log, and pods that Pod Security would refuse.
import { findViolations } from "../../../admission/plugins/pod-security/standards.ts";
import type { ObjectName } from "../../../authz/evidence.ts";
import { ruleKey } from "../../../authz/rbac/aggregation.ts";
import { ruleAllows } from "../../../authz/rbac/rule-matching.ts";
import { append, grouped } from "../../../base/collections.ts";
import type { AccessRequest } from "../../../model/attributes.ts";
import { minorOf } from "../../../model/kube-version.ts";
import type { Secret } from "../../../model/types/core.ts";
import { serviceAccountUsername } from "../../../model/users.ts";
import type { InventoryItem } from "../../../sources/inventory/inventory.ts";
import { serviceAccountNameOf } from "../../../tokens/legacy-secret.ts";
import { type AccessModel, nameOf } from "../../shared/access-model.ts";
import { objectText } from "../../shared/rule-text.ts";
import { subjectOf, subjectText } from "../../shared/subjects.ts";
import { type Edit, narrowRule, podSpecOf, SUGGESTED_LEVEL } from "./edits.ts";

export class Harm {
  readonly #model: AccessModel;
  /** The requests that the model allows, by the binding and subject, and by the rule, that allow them first. */
  readonly #byGrant = new Map<string, AccessRequest[]>();
  readonly #byUsername: Map<string, AccessRequest[]>;
  readonly #itemsByNamespace: Map<string | undefined, InventoryItem[]>;

  constructor(model: AccessModel, requests: readonly AccessRequest[]) {
    this.#model = model;
    this.#byUsername = grouped(requests, ({ user }) => user.username);
    this.#itemsByNamespace = grouped(model.inventory.items, ({ object }) => object.metadata.namespace);
    for (const request of requests) {
      const verdict = model.decide(request);
      if (verdict.decision !== "allow" || verdict.because.by !== "rbac") continue;
      const { binding, subject, role, rule, aggregatedFrom = role.name } = verdict.because;
      append(this.#byGrant, grantKey(binding, subjectText(subjectOf(subject))), request);
      append(this.#byGrant, grantKey({ ...role, name: aggregatedFrom }, ruleKey(rule)), request);
    }
  }

  /**
   * The requests that would fail after the edits. `edited` is the model with them made. Without it, a request counts
   * even if another grant still allows it. A log does not say which pod's token was used, so all of the account's count.
   */
  brokenRequests(edits: readonly Edit[], edited?: AccessModel): AccessRequest[] {
    const refused = edits
      .flatMap((edit) => this.#losingTheirGrant(edit))
      .filter((request) => edited?.decide(request).decision !== "allow");
    return [...new Set([...refused, ...edits.flatMap((edit) => this.#losingTheirToken(edit))])];
  }

  /** The pods and workloads that could no longer start. */
  refusedPods({ kind, object }: Edit): ObjectName[] {
    if (kind !== "label-namespace") return [];
    const minor = minorOf(this.#model.version);
    return (this.#itemsByNamespace.get(object.name) ?? []).flatMap((item) => {
      const spec = podSpecOf(item.object);
      return spec && findViolations({ metadata: {}, spec }, SUGGESTED_LEVEL, minor).length > 0
        ? nameOf(item.object)
        : [];
    });
  }

  #losingTheirGrant(edit: Edit): readonly AccessRequest[] {
    if (edit.kind === "remove-subject")
      return this.#byGrant.get(grantKey(edit.object, subjectText(edit.subject))) ?? [];
    if (edit.kind !== "narrow-rule") return [];
    const narrowed = narrowRule(edit.rule, edit);
    const allowed = this.#byGrant.get(grantKey(edit.object, ruleKey(edit.rule))) ?? [];
    return allowed.filter(({ action }) => !ruleAllows(narrowed, action));
  }

  #losingTheirToken({ kind, object: name }: Edit): readonly AccessRequest[] {
    const object = this.#model.find(name)?.object;
    if (!object || (kind !== "drop-token" && kind !== "delete-token-secret")) return [];
    const account =
      kind === "drop-token" ? podSpecOf(object)?.serviceAccountName : serviceAccountNameOf(object as Secret);
    return this.#byUsername.get(serviceAccountUsername(name.namespace, account || "default")) ?? [];
  }
}

function grantKey(object: ObjectName, part: string): string {
  return JSON.stringify([objectText(object), part]);
}
