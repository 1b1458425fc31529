import { createServer } from "node:net";
import { expect, test } from "vitest";
import { findProxy } from "../../src/outbound/proxy.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { listen } from "./support.ts";

// These only choose a proxy, and send nothing.
const proxyOf = (server, env, proxyUrl) => findProxy({ server, proxyUrl }, env)?.host;

test.each([
  { list: "*", direct: ["a.test", "192.0.2.1"], proxied: [] },
  { list: "a.test", direct: ["a.test", "x.a.test", "A.test:8"], proxied: ["xa.test", "a.test.b.test"] },
  { list: ".a.test", direct: ["x.a.test"], proxied: ["a.test"] },
  { list: "*.a.test", direct: ["x.y.a.test"], proxied: ["a.test"] },
  { list: "a.test:443", direct: ["a.test"], proxied: ["a.test:6443"] },
  { list: " B.test ,,a.test", direct: ["a.test", "b.test"], proxied: ["c.test"] },
  { list: "a.test b.test", direct: [], proxied: ["a.test", "b.test"] },
  { list: "bücher.test", direct: ["xn--bcher-kva.test"], proxied: ["bucher.test"] },
  { list: "192.0.2.1", direct: ["192.0.2.1:6443"], proxied: ["192.0.2.10", "192.0.2.1.a.test"] },
  { list: "192.0.2.1:6443", direct: ["192.0.2.1:6443"], proxied: ["192.0.2.1"] },
  { list: "192.0.2.9/25", direct: ["192.0.2.127"], proxied: ["192.0.2.128", "a.test"] },
  { list: "2001:db8::1", direct: ["[2001:db8:0::1]"], proxied: ["[2001:db8::2]"] },
  { list: "[2001:db8::1]:8", direct: ["[2001:db8::1]:8"], proxied: ["[2001:db8::1]"] },
  { list: "::/0", direct: ["[2001:db8::1]"], proxied: ["192.0.2.1"] },
  { list: "192.0.2.0/33,:443,.,2.1,a/b", direct: [], proxied: ["192.0.2.1", "a.test", "a.test."] },
  { list: "", direct: ["localhost", "127.0.0.1", "127.9.9.9", "[::1]"], proxied: ["a.localhost", "128.0.0.1"] },
])("NO_PROXY=$list", ({ list, direct, proxied }) => {
  const env = { HTTPS_PROXY: "p.test:1", NO_PROXY: list };
  expect([...direct, ...proxied].filter((host) => proxyOf(`https://${host}`, env))).toEqual(proxied);
});

test("each scheme has its variable, upper case first, and proxy-url wins over all of them", () => {
  const env = { HTTPS_PROXY: "upper:1", https_proxy: "lower:1", http_proxy: "plain:1", ALL_PROXY: "all:1" };
  expect(proxyOf("https://a.test", env)).toBe("upper:1");
  expect(proxyOf("https://a.test", { ...env, HTTPS_PROXY: "" })).toBe("lower:1");
  expect(proxyOf("https://a.test", { ...env, HTTPS_PROXY: "", https_proxy: "" })).toBeUndefined();
  expect(proxyOf("https://a.test", { ...env, no_proxy: "a.test" })).toBeUndefined();
  expect(proxyOf("http://a.test", env)).toBe("plain:1");
  expect(proxyOf("https://127.0.0.1", { ...env, NO_PROXY: "*" }, "socks5://own:1")).toBe("own:1");
});

test("a proxy that cannot be used is an error that does not quote its password", () => {
  expect(() => proxyOf("https://a.test", { HTTPS_PROXY: "ftp://ann:hunter2@p.test" })).toThrow(
    /^HTTPS_PROXY must be an http:\/\/, https:\/\/ or socks5:\/\/ URL$/,
  );
});

async function throughProxy(onRequest) {
  const port = await listen(createServer((socket) => socket.once("data", () => onRequest(socket))));
  return { server: "https://127.0.0.1:1", proxyUrl: `http://ann:hunter2@127.0.0.1:${port}` };
}

test.each([403, 404, 407])("a proxy's %i is not taken for the server's", async (code) => {
  const endpoint = await throughProxy((socket) => socket.end(`HTTP/1.1 ${code} No\r\ncontent-length: 0\r\n\r\n`));
  await expect(requestJson(endpoint, { method: "GET" })).rejects.toMatchObject({
    name: "ExchangeError",
    message: expect.stringMatching(`refused with code ${code} \\(through the proxy 127.0.0.1:\\d+\\)$`),
  });
});

test("the time-out, or the end of the caller's work, hangs up on a silent proxy", async () => {
  const [clock, work] = [new ManualClock(), new AbortController()];
  for (const end of [() => clock.advance(500), () => work.abort()]) {
    let closed = false;
    const endpoint = await throughProxy((socket) => {
      socket.on("close", () => {
        closed = true;
      });
      end();
    });
    const extras = async () => ({ signal: work.signal });
    const attempt = requestJson({ ...endpoint, extras }, { method: "GET", clock, timeoutMs: 500 });
    await expect(attempt).rejects.toThrow(/no full answer came in 500|cancelled/);
    await expect.poll(() => closed).toBe(true);
  }
});
