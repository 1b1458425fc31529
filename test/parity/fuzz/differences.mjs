// What counts as a difference. Those that docs/reference/compatibility.md lists are counted, and do not end a run.
const NEEDS_A_TIE = ["serviceaccounts/token", "persistentvolumeclaims/status"];

const DOCUMENTED = [
  {
    name: "a node's untied review with the subresource in `resource`",
    // Upstream's node authorizer gives no reason, and its RBAC does.
    matches: ({ body }, { ours, theirs }) =>
      NEEDS_A_TIE.includes(body?.spec?.resourceAttributes?.resource) &&
      theirs.allowed &&
      !theirs.detail &&
      ours.outcome === "no opinion",
  },
];

export const documentedAs = (request, answers) => DOCUMENTED.find(({ matches }) => matches(request, answers))?.name;

export const differs = (request, answers) =>
  answers.ours.outcome !== answers.theirs.outcome && !documentedAs(request, answers);
