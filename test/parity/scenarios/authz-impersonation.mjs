// Impersonation headers: the identity that results, and the permission that each part needs.
import { namespace } from "../lib/objects.mjs";
import { grant, group, user } from "./support/access.mjs";

const AUTHN = "authentication.k8s.io";
const as = (name, rest = {}) => ({
  "impersonate-user": name,
  ...Object.fromEntries(Object.entries(rest).map(([key, value]) => [`impersonate-${key}`, value])),
});

const IDENTITIES = {
  user: as("dan"),
  "a user of the token file": as("alice"),
  "two user headers": as(["dan", "eve"]),
  "an empty user": as(""),
  groups: as("dan", { group: ["b", "a"] }),
  "a comma in a group": as("dan", { group: "a,b" }),
  "a group twice": as("dan", { group: ["a", "a"] }),
  "system:authenticated given": as("dan", { group: ["system:authenticated", "a"] }),
  "system:unauthenticated given": as("dan", { group: "system:unauthenticated" }),
  anonymous: as("system:anonymous"),
  "anonymous with a group": as("system:anonymous", { group: "a" }),
  uid: as("dan", { uid: "id-1" }),
  extra: as("dan", { "extra-scopes": ["b", "a"] }),
  "extra key in upper case": as("dan", { "extra-Scopes": "Value" }),
  "escaped extra key": as("dan", { "extra-example.com%2f%41b": "a%2fb" }),
  "badly escaped extra key": as("dan", { "extra-a%zz": "v" }),
  "service account": as("system:serviceaccount:shop:absent"),
  "service account with groups": as("system:serviceaccount:shop:ci", { group: "a" }),
  "not quite a service account": as("system:serviceaccount:shop:ci:x"),
  "service account with a bad name": as("system:serviceaccount:shop:CI"),
  node: as("system:node:node-a"),
  "group without a user": { "impersonate-group": "a" },
  "uid without a user": { "impersonate-uid": "a" },
  "extra without a user": { "impersonate-extra-a": "b" },
};

// What the impersonator holds cluster-wide, then the headers that they try.
const PERMISSIONS = [
  [[], { "another user": as("dan"), themselves: as("p0"), "group without a user": { "impersonate-group": "a" } }],
  [
    ["impersonate users"],
    {
      user: as("dan"),
      group: as("dan", { group: "a" }),
      "system:authenticated": as("dan", { group: "system:authenticated" }),
      uid: as("dan", { uid: "1" }),
      extra: as("dan", { "extra-a": "b" }),
      "service account": as("system:serviceaccount:shop:ci"),
      "not quite a service account": as("system:serviceaccount:shop:CI"),
    },
  ],
  [
    ["impersonate users,groups named dan,a,b"],
    {
      named: as("dan", { group: ["a", "b"] }),
      "another user": as("eve"),
      "one group too many": as("dan", { group: ["a", "system:masters"] }),
    },
  ],
  [["impersonate groups"], { group: as("p3", { group: "a" }) }],
  [
    ["impersonate serviceaccounts named ci"],
    {
      named: as("system:serviceaccount:lab:ci"),
      another: as("system:serviceaccount:lab:cd"),
      "a user of that name": as("ci"),
    },
  ],
  [
    ["impersonate users", `impersonate ${AUTHN}:uids named 1`],
    { "named uid": as("dan", { uid: "1" }), "another uid": as("dan", { uid: "2" }) },
  ],
  [
    ["impersonate users", `impersonate ${AUTHN}:userextras/scopes,userextras/example.com/team named a,b`],
    {
      "named values": as("dan", { "extra-scopes": ["a", "b"] }),
      "one value too many": as("dan", { "extra-scopes": ["a", "c"] }),
      "another key": as("dan", { "extra-other": "a" }),
      "escaped key": as("dan", { "extra-example.com%2Fteam": "a" }),
    },
  ],
  [
    ["impersonate users", `impersonate ${AUTHN}:userextras,userextras/*`],
    { extra: as("dan", { "extra-scopes": "a" }) },
  ],
  [
    ["impersonate users,uids,userextras/scopes"],
    { uid: as("dan", { uid: "1" }), extra: as("dan", { "extra-scopes": "a" }) },
  ],
  [[`impersonate ${AUTHN}:*`], { user: as("dan") }],
];
export const users = Object.fromEntries(PERMISSIONS.map((_, i) => [`p${i}`, [`p${i}`, []]]));

export default async function (t) {
  await t.create(
    namespace("shop"),
    grant(null, "whoami", group("system:unauthenticated"), `create ${AUTHN}:selfsubjectreviews`),
  );
  const whoami = (name, client) =>
    t.see(
      name,
      client.post(`/apis/${AUTHN}/v1/selfsubjectreviews`, { apiVersion: `${AUTHN}/v1`, kind: "SelfSubjectReview" }),
      ({ status }) => status.userInfo,
    );
  for (const [label, headers] of Object.entries(IDENTITIES)) await whoami(`identity: ${label}`, t.admin.with(headers));
  for (const [i, [held, attempts]] of PERMISSIONS.entries()) {
    await t.create(grant(null, `p${i}`, user(`p${i}`), ...held));
    for (const [label, headers] of Object.entries(attempts))
      await whoami(`holding [${held.join("; ")}]: ${label}`, t.as(`p${i}`).with(headers));
  }

  await t.create(grant("shop", "local", user("alice"), "impersonate users,serviceaccounts"));
  for (const name of ["system:serviceaccount:shop:ci", "system:serviceaccount:lab:ci", "dan"])
    await whoami(`granted in shop only: ${name}`, t.as("alice").with(as(name)));
  await whoami("anonymous impersonates", t.anonymous.with(as("dan")));
  await whoami("a bad token impersonates", t.bearer("nonsense").with(as("dan")));

  await t.create(grant("shop", "dan", user("dan"), "list secrets"));
  const secrets = "/api/v1/namespaces/shop/secrets";
  await t.see("the target's grants apply", t.as("p1").with(as("dan")).get(secrets));
  await t.see("the caller's grants do not", t.admin.with(as("eve")).get(secrets));
  await t.see("an impersonated system:masters", t.admin.with(as("eve", { group: "system:masters" })).get(secrets));
  await t.see("a public URL with refused impersonation", t.as("carol").with(as("dan")).get("/version"));
  for (const name of ["dan", "eve"])
    await t.see(
      `kubectl --as ${name}`,
      t
        .kubectl(["get", "secrets", "-n", "shop", "--as", name, "--as-group", "a", "--as-uid", "1"])
        .then(({ ok }) => ok),
    );
}
