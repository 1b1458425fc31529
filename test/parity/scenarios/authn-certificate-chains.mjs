// A client's intermediate certificates: in any order, among others, and with one missing or forged.
import { setTimeout as sleep } from "node:timers/promises";
import { AS_CA, certify, seeName, workspaceCa } from "./support/credentials.mjs";

const ORDERS = ["abc", "acb", "bac", "bca", "cab", "cba"];

export async function prepare(space) {
  const anchor = certify(space, certify(space, null, "/CN=unlisted-root", AS_CA), "/CN=anchor", AS_CA);
  return { anchor, flags: { "client-ca-file": space.file("clients.crt", space.ca + anchor.cert) } };
}

export default async function (t, { anchor }) {
  const { space } = t;
  const authority = (issuer, name, days) => certify(space, issuer, `/CN=${name}`, AS_CA, days);
  /** Each case has a leaf of its own, so that nothing can be remembered from another. */
  const see = (name, issuer, sent) => {
    const leaf = certify(space, issuer, "/CN=dana");
    const cert = Buffer.concat([leaf, ...sent].map((each) => Buffer.from(each.cert)));
    return seeName(t, name, t.presenting({ ...leaf, cert }));
  };
  const a = authority(workspaceCa(space), "a");
  const b = authority(a, "b");
  const c = authority(b, "c");
  const chain = { a, b, c };
  const inOrder = (order) => [...order].map((name) => chain[name]);
  for (const order of ORDERS) await see(`order ${order}`, c, inOrder(order));
  for (const order of ["ab", "ac", "bc", "cb"]) await see(`only ${order}`, c, inOrder(order));

  const foreign = authority(null, "foreign");
  await see("the root first", c, [{ cert: space.ca }, a, b, c]);
  await see("each twice", c, inOrder("aabbcc"));
  await see("among strangers", c, [foreign, a, space.certificate("eve"), b, foreign, c]);
  await see("after 30 strangers", c, [...Array(30).fill(foreign), a, b, c]);
  await see("after a namesake with another key", c, [authority(b, "c"), a, b, c]);
  await see("a namesake in its place", c, [a, authority(a, "b"), c]);

  const forged = authority(authority(null, "a"), "b");
  await see("under a forged issuer", forged, [a, forged]);
  const user = certify(space, a, "/CN=eve");
  await see("under a user's certificate", user, [a, user]);
  const expired = authority(a, "expired", 0);
  await sleep(1100);
  await see("under an expired issuer", expired, [a, expired]);

  const upper = authority(anchor, "upper");
  const lower = authority(upper, "lower");
  await see("up to a trusted CA that is not self-signed", lower, [upper, lower]);
}
