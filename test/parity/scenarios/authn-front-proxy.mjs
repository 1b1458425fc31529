// Request-header authentication: a proxy with the right certificate names the user in headers.
import { AS_CA, anonymousMayAsk, certify, seeName, seeSelf } from "./support/credentials.mjs";

export async function prepare(space) {
  const proxyCa = certify(space, null, "/CN=proxy-ca", AS_CA);
  const flags = {
    "requestheader-client-ca-file": proxyCa.certFile,
    "requestheader-allowed-names": "proxy,gateway",
    "requestheader-username-headers": "X-Remote-User,X-Login",
    "requestheader-uid-headers": "X-Remote-Uid",
    "requestheader-group-headers": "X-Remote-Group,X-Team",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
  };
  return { proxyCa, flags };
}

export default async function (t, { proxyCa }) {
  await t.create(anonymousMayAsk);
  const from = (name, extensions) => t.presenting(certify(t.space, proxyCa, `/CN=${name}`, extensions));
  const proxy = from("proxy");
  const dana = { "x-remote-user": "dana" };
  const headers = {
    "a name": dana,
    "a uid": { ...dana, "x-remote-uid": "42" },
    "the second name header": { "x-login": "erin" },
    "both name headers": { "x-login": "erin", ...dana },
    "an empty first name header": { "x-remote-user": "", "x-login": "erin" },
    "the name header twice": { "x-remote-user": ["dana", "erin"] },
    "groups from both headers": { ...dana, "x-remote-group": ["a", "b"], "x-team": "c" },
    "a comma in a group": { ...dana, "x-remote-group": "a, b" },
    "an empty group": { ...dana, "x-remote-group": ["", "a"] },
    "extra values": { ...dana, "X-Remote-Extra-Scopes": ["Read", "write"] },
    "an escaped extra key": { ...dana, "X-Remote-Extra-Example.com%2F%50roject": "a%2Fb" },
    "a badly escaped extra key": { ...dana, "X-Remote-Extra-100%": "x" },
    "groups but no name": { "x-remote-group": "system:masters" },
    "no headers": {},
  };
  for (const [name, given] of Object.entries(headers)) await seeSelf(t, `proxy sends ${name}`, proxy.with(given));

  const senders = {
    "the second allowed name": from("gateway"),
    "a name that is not allowed": from("other"),
    "a server certificate": from("proxy", ["extendedKeyUsage=serverAuth"]),
    "an allowed name from the client CA": t.presenting(t.space.certificate("proxy")),
    "no certificate": t.anonymous,
    "a token": t.as("alice"),
    "the proxy with a token": proxy.with({ authorization: "Bearer alice-token" }),
    "a name that is not allowed, with a token": from("other").with({ authorization: "Bearer alice-token" }),
  };
  for (const [name, client] of Object.entries(senders)) await seeName(t, `name header from ${name}`, client.with(dana));
  await seeName(t, "proxy sends only a token", proxy.with({ authorization: "Bearer alice-token" }));
  await seeSelf(
    t,
    "group header beside a token",
    t.as("carol").with({ "x-remote-group": "system:masters", "x-remote-extra-a": "b" }),
  );
  await t.see(
    "proxied group counts in authorization",
    proxy.with({ ...dana, "x-remote-group": "system:masters" }).get("/api/v1/secrets"),
  );
  await t.see("without that group", proxy.with(dana).get("/api/v1/secrets"));

  const published = t.until(() =>
    t.admin.get("/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"),
  );
  await t.see("settings published for other API servers", published, ({ data }) => ({
    ...data,
    "client-ca-file": data["client-ca-file"] === t.space.ca,
    "requestheader-client-ca-file": data["requestheader-client-ca-file"] === String(proxyCa.cert),
  }));
}
