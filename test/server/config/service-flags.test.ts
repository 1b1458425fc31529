import { X509Certificate } from "node:crypto";
import { Command } from "commander";
import { expect, test } from "vitest";
import { buildServerOptions, serveFlags } from "../../../src/cli/commands/serve/options.ts";
import { testEngine } from "../../support/engine.ts";

function parse(...args) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  for (const option of serveFlags()) command.addOption(option);
  const options = buildServerOptions(command.parse(args, { from: "user" }).opts());
  const { serviceClusterIpRange, serviceNodePortRange, advertiseAddress } = options;
  return { serviceClusterIpRange, serviceNodePortRange, advertiseAddress };
}

test("the first range is the primary family, and the serving certificate names both addresses of the server", async () => {
  const { create, keys } = await testEngine({
    options: parse(
      "--service-cluster-ip-range=fd00::/64, 10.96.0.0/12",
      "--service-node-port-range=8000+0",
      "--advertise-address=2001:DB8::1",
    ),
  });
  const spec = { type: "NodePort", ipFamilyPolicy: "PreferDualStack", ports: [{ port: 80 }] };
  expect((await create({ apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec })).spec).toMatchObject({
    clusterIPs: [expect.stringMatching(/^fd00::/), expect.stringMatching(/^10\.(9[6-9]|10\d|11[01])\./)],
    ports: [{ nodePort: 8000 }],
  });
  const certificate = new X509Certificate(keys.serving.cert);
  const named = ["fd00::1", "2001:db8::1", "10.96.0.1"].map((ip) => certificate.checkIP(ip) !== undefined);
  expect(named).toEqual([true, true, false]);
});

test.each([
  ["--service-cluster-ip-range=", "one range"],
  ["--service-cluster-ip-range=10.0.0.0", "such as"],
  ["--service-cluster-ip-range=10.0.0.0/30", "at least 8"],
  ["--service-cluster-ip-range=10.0.0.0/24,10.1.0.0/24", "one of IPv4 and one of IPv6"],
  ["--service-node-port-range=2-1", "from 1 to 65535"],
  ["--service-node-port-range=65000+536", "from 1 to 65535"],
  ["--service-node-port-range=all", "from 1 to 65535"],
  ["--advertise-address=localhost", "an IP address"],
])("%s is refused", (flag, why) => expect(() => parse(flag)).toThrow(why));
