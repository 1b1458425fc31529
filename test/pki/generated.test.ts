import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, createServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { UsageError } from "../../src/base/usage-error.ts";
import { GeneratedKeys } from "../../src/pki/generated.ts";
import { createAuthority, generateKey, issueClientCertificate } from "../../src/pki/issue.ts";
import { writePrivateFile } from "../../src/pki/private-file.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { scratchDirectory } from "./scratch.ts";

vi.mock("../../src/pki/private-file.ts", { spy: true });

const HOSTS = ["localhost", "127.0.0.1", "::1"];
const everything = (keys) => Promise.all([keys.authority(), keys.serving(HOSTS)]);

function setUp() {
  const directory = join(scratchDirectory(), "state");
  const clock = new ManualClock();
  return { directory, clock, start: () => new GeneratedKeys(directory, clock) };
}

test("makes each key on first use, for its owner alone, and reuses it on later starts", async () => {
  const { directory, start } = setUp();
  await start().tokenKeys().replace(undefined, "{}");
  expect(readdirSync(directory)).toEqual(["service-account-keys.json"]);
  expect(await everything(start())).toEqual(await everything(start()));
  const names = readdirSync(directory).sort();
  expect(names).toEqual(["ca.crt", "ca.key", "service-account-keys.json", "serving.crt", "serving.key"]);
  expect(names.map((name) => statSync(join(directory, name)).mode & 0o777)).toEqual(names.map(() => 0o600));
});

test("a first start that has room for only half of the CA does not keep the next from starting", async () => {
  const { directory, start } = setUp();
  vi.mocked(writePrivateFile)
    .mockImplementationOnce(writeFileSync)
    .mockImplementationOnce(() => {
      throw new UsageError("no space left");
    });
  await expect(start().authority()).rejects.toThrow("no space left");
  expect(readdirSync(directory)).toEqual(["ca.crt.pending"]);
  expect(await start().authority()).toEqual(await start().authority());
  expect(readdirSync(directory).sort()).toEqual(["ca.crt", "ca.key"]);
});

test("a first start that is killed after any of its writes does not keep the next from starting", async () => {
  const { directory, clock, start } = setUp();
  const leftBehind = [];
  await vi.mocked(writePrivateFile).withImplementation(
    (path, text) => {
      writeFileSync(path, text);
      leftBehind.push(scratchDirectory());
      cpSync(directory, leftBehind.at(-1), { recursive: true });
    },
    () => everything(start()),
  );
  expect(leftBehind).toHaveLength(4);
  for (const copy of leftBehind) {
    const next = await everything(new GeneratedKeys(copy, clock));
    expect(await everything(new GeneratedKeys(copy, clock))).toEqual(next);
    expect(readdirSync(copy).sort()).toEqual(["ca.crt", "ca.key", "serving.crt", "serving.key"]);
  }
});

test("without a directory, keys last as long as the instance", async () => {
  const keys = new GeneratedKeys(undefined, new ManualClock());
  expect(await everything(keys)).toEqual(await everything(keys));
  expect(await new GeneratedKeys(undefined, new ManualClock()).authority()).not.toEqual(await keys.authority());
});

test.each([
  ["grows old", ({ clock }) => clock.advance(700 * DAY)],
  ["is damaged", ({ directory }) => writeFileSync(join(directory, "serving.key"), "rubbish")],
  ["loses its authority", ({ directory }) => ["ca.crt", "ca.key"].map((name) => rmSync(join(directory, name)))],
])("makes the serving certificate again when it %s", async (_, change) => {
  const world = setUp();
  const first = await world.start().serving(HOSTS);
  change(world);
  expect((await world.start().serving(HOSTS)).cert).not.toBe(first.cert);
});

test("keeps a serving certificate that already lasts as long as its authority", async () => {
  const { clock, start } = setUp();
  await start().authority();
  clock.advance(3500 * DAY);
  const last = await start().serving(HOSTS);
  clock.advance(DAY);
  expect(await start().serving(HOSTS)).toEqual(last);
});

test("makes the serving certificate again for a new host, and not for fewer", async () => {
  const { start } = setUp();
  const first = await start().serving(HOSTS);
  expect(await start().serving(["localhost"])).toEqual(first);
  expect(new X509Certificate((await start().serving(["api.test"])).cert).checkHost("api.test")).toBe("api.test");
});

test.each([
  ["ca.key", (path) => rmSync(path)],
  ["ca.crt", (path) => rmSync(path)],
  ["ca.crt", (path) => writeFileSync(path, "")],
  ["ca.key", (path) => writeFileSync(path, generateKey())],
])("refuses a lost or damaged %s and overwrites nothing", async (name, damage) => {
  const { directory, start } = setUp();
  const contents = () => readdirSync(directory).map((file) => readFileSync(join(directory, file), "utf8"));
  await everything(start());
  damage(join(directory, name));
  const before = contents();
  const error = await everything(start()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(join(directory, name));
  expect(contents()).toEqual(before);
});

test("OpenSSL accepts the serving and client certificates in a handshake", async () => {
  const [ca, serving] = await everything(new GeneratedKeys(undefined, new ManualClock()));
  const server = createServer({ ...serving, ca: ca.cert, requestCert: true, rejectUnauthorized: false }, (socket) =>
    socket.end(String(socket.authorized)),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const trusts = async (authority) => {
    const client = await issueClientCertificate(authority, { username: "dana", groups: [] }, HOUR, Date.now());
    const socket = connect({ host: "127.0.0.1", port: server.address().port, ca: ca.cert, ...client });
    return (await socket.toArray()).join("");
  };
  expect([await trusts(ca), await trusts(await createAuthority(Date.now()))]).toEqual(["true", "false"]);
});

test("what was made while the clock was ahead is valid after a start, and the CA keeps its key", async () => {
  const { directory, clock, start } = setUp();
  const all = async (keys) => [
    ...(await everything(keys)),
    await keys.administrator(),
    await keys.kubeletServingAuthority(),
  ];
  const [early, earlyServing] = await all(new GeneratedKeys(directory, new ManualClock(clock.now() + 30 * DAY)));
  const mended = await all(start());
  for (const { cert } of mended) expect(Date.parse(new X509Certificate(cert).validFrom)).toBeLessThan(clock.now());
  expect(mended[0].key).toBe(early.key);
  expect(new X509Certificate(earlyServing.cert).checkIssued(new X509Certificate(mended[0].cert))).toBe(true);
  expect(await all(start())).toEqual(mended);
});
