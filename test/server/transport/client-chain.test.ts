import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { readClientChain } from "../../../src/server/transport/client-chain.ts";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { AS_CA, certify, workspaceCa } from "../../parity/scenarios/support/credentials.mjs";
import { describeWith } from "../../support/programs.ts";

describeWith(["openssl"], "the call that Node.js leaks memory for", () => {
  test("is made once for a trusted leaf out of order, and never for a stranger or a chain in order", async () => {
    const space = new Workspace();
    onTestFinished(() => space.remove());
    const authority = (issuer, name) => certify(space, issuer, `/CN=${name}`, AS_CA);
    const { cert, key } = authority(null, "server");
    const server = createServer({ cert, key, ca: space.ca, requestCert: true, rejectUnauthorized: false });
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const read = async (leaf, ...rest) => {
      const sent = Buffer.concat([leaf, ...rest].map((each) => each.cert));
      const address = { host: "127.0.0.1", port: server.address().port, rejectUnauthorized: false };
      const client = connect({ ...address, cert: sent, key: leaf.key }).on("error", () => {});
      const [socket] = await once(server, "secureConnection");
      const leaking = vi.spyOn(socket, "getPeerX509Certificate");
      const names = readClientChain(socket).map(({ subject }) => subject.slice(3));
      for (const end of [client, socket]) end.destroy();
      return [names.slice(0, 3).join(), leaking.mock.calls.length];
    };
    const chainUnder = (root) => {
      const upper = authority(root, "upper");
      const lower = authority(upper, "lower");
      return [certify(space, lower, "/CN=dana"), lower, upper];
    };
    const [leaf, lower, upper] = chainUnder(workspaceCa(space));
    expect(await read(leaf, lower, upper)).toEqual(["dana,lower,upper", 0]);
    expect(await read(leaf, upper, lower)).toEqual(["dana,lower,upper", 1]);
    expect(await read(leaf, upper, lower)).toEqual(["dana,lower,upper", 0]);
    const namesake = new X509Certificate(space.ca).subject.slice(3);
    const [forged, ...issuers] = chainUnder(authority(null, namesake));
    expect(await read(forged, ...issuers.toReversed())).toEqual(["dana,lower", 0]);
  });
});
