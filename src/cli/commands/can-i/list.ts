// Answers `kubevouch can-i --list`: all that a user may do in one namespace.
import {
  listPermissions,
  type Permission,
  type PermissionList,
  targetText,
} from "../../../analysis/can-i/permissions.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText, quotedList } from "../../../analysis/shared/rule-text.ts";
import { distinct, grouped } from "../../../base/collections.ts";
import type { UserInfo } from "../../../model/users.ts";
import {
  type AnswerForm,
  askEachRoot,
  printRoots,
  printRootWarnings,
  type RootAnswer,
} from "../../questions/each-root.ts";
import { type Line, type Span, table } from "../../shared/report.ts";

const FORM: AnswerForm<PermissionList> = {
  lines: ({ answer: { permissions } }) =>
    table(["RESOURCE OR URL", "VERBS", "THROUGH"], permissions.map(permissionRow)).flatMap((row, index) => [
      row,
      ...namesLine(permissions[index - 1]),
    ]),
  summary: ({ user }, roots) => [`What ${user.username} may do in each of ${roots.length} roots`],
  union(lists) {
    const byRule = grouped(
      lists.flatMap(({ permissions }) => permissions),
      ({ rule }) => JSON.stringify(rule),
    );
    return {
      ...(lists[0] as PermissionList),
      permissions: Array.from(byRule.values(), (alike) => ({
        ...(alike[0] as Permission),
        through: distinct(alike.flatMap(({ through }) => through)),
      })),
      warnings: distinct(lists.flatMap(({ warnings }) => warnings)),
    };
  },
};

export function answerList(models: readonly AccessModel[], user: UserInfo, namespace: string, output: string): void {
  const roots = askEachRoot(models, (model) => listPermissions(model, user, namespace));
  printRootWarnings(roots, untoldWarnings);
  printRoots(roots, output, FORM);
}

/** A missing role that is a blind spot is already told with the answer. */
function untoldWarnings({ model, answer: { user, namespace, warnings } }: RootAnswer<PermissionList>): string[] {
  const spots = model.inventory.blindSpots.filter(({ type }) => type === "missing-role");
  const told = model.rbac
    .rulesFor(user, namespace)
    .missingRoles.map((role) => ` ${objectText(role)},`)
    .filter((role) => spots.some(({ message }) => message.includes(role)));
  return warnings.filter((warning) => !told.some((role) => warning.includes(role)));
}

function permissionRow({ rule, through }: Permission): Span[] {
  const verbs = rule.verbs?.includes("*") ? "*" : (rule.verbs ?? []).join(" ");
  return [targetText(rule), verbs, { text: through.map(objectText).join(", "), style: "faint" }];
}

/** On a line of its own, since a list of names would make its column as wide for every row. */
function namesLine(permission: Permission | undefined): Line[] {
  const names = permission?.rule.resourceNames;
  return names ? [{ text: `  only ${quotedList(names)}`, style: "caution" }] : [];
}
