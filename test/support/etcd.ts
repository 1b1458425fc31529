// Real etcd on loopback, a proxy that can cut a client off from it, and one that loses events.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import http2 from "node:http2";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Transform } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { WATCH } from "../../src/store/etcd/methods.ts";
import { adopt, isRunning } from "../parity/lib/children.mjs";
import { freePort } from "../parity/lib/servers.mjs";
import { tool } from "../parity/lib/tools.mjs";

/** `flags` go to every member. With `tls`, the flags must bring the certificates. */
export async function startEtcd({ members: count = 1, flags = [], tls = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-etcd-"));
  const addresses = [];
  for (let index = 0; index < count; index++) {
    const url = `${tls ? "https" : "http"}://127.0.0.1:${await freePort()}`;
    const [peer, health] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    addresses.push({ name: `m${index}`, url, peer, health, dataDir: join(folder, `m${index}`) });
  }
  const cluster = addresses.map(({ name, peer }) => `${name}=${peer}`).join();
  // A lone member elects itself, and need not wait a second for that.
  const timing = count === 1 ? ["--heartbeat-interval=10", "--election-timeout=100"] : [];
  const members = addresses.map((address) => member(address, [`--initial-cluster=${cluster}`, ...timing, ...flags]));
  const stop = async () => {
    await Promise.all(members.map((each) => each.kill()));
    rmSync(folder, { recursive: true, force: true });
  };
  await Promise.all(members.map((each) => each.restart())).catch((thrown) => stop().then(() => Promise.reject(thrown)));
  const leader = async () => {
    for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(50)) {
      for (const each of members) if (await each.leads()) return each;
    }
    throw new Error("etcd has no leader");
  };
  return { urls: members.map(({ url }) => url), members, leader, stop };
}

function member({ name, url, peer, health, dataDir }, flags) {
  const args = [
    `--name=${name}`,
    `--data-dir=${dataDir}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--listen-metrics-urls=${health}`,
    ...flags,
  ];
  const metrics = () =>
    fetch(`${health}/metrics`, { signal: AbortSignal.timeout(2000) })
      .then((reply) => reply.text())
      .catch(() => "");
  let child: ReturnType<typeof spawn> | undefined;
  const kill = async () => {
    if (child && isRunning(child) && child.kill("SIGKILL")) await once(child, "exit");
  };
  const restart = async () => {
    await kill();
    let output = "";
    child = adopt(spawn(tool("etcd"), args, { stdio: ["ignore", "ignore", "pipe"] }));
    child.stderr.on("data", (text) => (output = (output + text).slice(-2000)));
    for (const deadline = Date.now() + 60_000; isRunning(child) && Date.now() < deadline; await sleep(20)) {
      if (/^etcd_server_has_leader 1/m.test(await metrics())) return;
    }
    throw new Error(`etcd did not start:\n${output}`);
  };
  const leads = async () => /^etcd_server_is_leader 1/m.test(await metrics());
  return { url, dataDir, kill, restart, leads };
}

/** `cut()` resets connections, and `cut("black-hole")` swallows their bytes. Connections of before stay dead. */
export async function startProxy(target: string) {
  const { protocol, port } = new URL(target);
  const sockets = new Set<ReturnType<typeof connect>>();
  const track = (socket) => {
    sockets.add(socket.setNoDelay());
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  let mode: "reset" | "black-hole" | undefined;
  const server = createServer((near) => {
    track(near);
    if (mode === "reset") return near.resetAndDestroy();
    if (mode === "black-hole") return near.resume();
    const far = track(connect(Number(port), "127.0.0.1"));
    near.on("close", () => far.destroy()).pipe(far);
    far.on("close", () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = (how: "reset" | "black-hole" = "reset") => {
    mode = how;
    for (const socket of sockets) how === "reset" ? socket.destroy() : socket.unpipe().resume();
  };
  return {
    url: `${protocol}//127.0.0.1:${server.address().port}`,
    cut,
    heal() {
      mode = undefined;
    },
    async stop() {
      cut();
      await once(server.close(), "close");
    },
  };
}

/** A proxy that leaves out of watches the events for which `drop({ key, deleted, revision })` is true. */
export async function startLossyProxy(target: string) {
  const far = http2.connect(target).on("error", () => {});
  const sessions = new Set<http2.Http2Session>();
  const proxy = { url: "", drop: (_event) => false, dropped: [], stop };
  const keeps = (field: Uint8Array) => {
    const [event] = WATCH.decode(Buffer.from(field)).events;
    if (!event || !proxy.drop({ key: event.key, deleted: !event.value, revision: event.revision })) return true;
    proxy.dropped.push(event.key);
    return false;
  };
  const server = http2.createServer().on("session", (session) => sessions.add(session));
  server.on("stream", (near, headers) => {
    const call = far.request(headers).on("error", () => near.destroy());
    let trailers = {};
    near.on("error", () => {}).on("close", () => call.close(http2.constants.NGHTTP2_CANCEL));
    near.on("wantTrailers", () => near.sendTrailers(trailers)).pipe(call);
    call.on("trailers", (sent) => (trailers = sent));
    call.on("response", (sent) => {
      if (near.destroyed) return;
      if ("grpc-status" in sent) return near.respond(sent, { endStream: true });
      near.respond(sent, { waitForTrailers: true });
      (headers[":path"] === WATCH.path ? call.pipe(fieldFilter(keeps)) : call).pipe(near);
    });
  });
  async function stop() {
    for (const session of [far, ...sessions]) session.destroy();
    await once(server.close(), "close");
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}

/** Passes on gRPC messages with only some of their top-level fields. */
function fieldFilter(keeps: (field: Uint8Array) => boolean) {
  let unread = Buffer.alloc(0);
  return new Transform({
    transform(chunk, _, done) {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 5 && unread.length >= 5 + unread.readUInt32BE(1)) {
        const message = unread.subarray(5, 5 + unread.readUInt32BE(1));
        unread = unread.subarray(5 + message.length);
        const fields = [];
        for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
          const start = reader.pos;
          reader.skip(reader.tag()[1]);
          fields.push(message.subarray(start, reader.pos));
        }
        const frame = Buffer.concat([Buffer.alloc(5), ...fields.filter(keeps)]);
        frame.writeUInt32BE(frame.length - 5, 1);
        this.push(frame);
      }
      done();
    },
  });
}
