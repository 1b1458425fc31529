// HTTP/1.1 over TLS that reads no more of an answer than its code and its end, so it costs far less than a server.
import { once } from "node:events";
import { connect } from "node:tls";

const TIMEOUT_MS = 60_000;

export function bytesOf(client, { method = "POST", path, body }) {
  const text = body ? JSON.stringify(body) : "";
  const framing = body && { "content-type": "application/json", "content-length": Buffer.byteLength(text) };
  const headers = Object.entries({ host: new URL(client.url).host, ...framing, ...client.headers });
  const lines = headers.map(([name, value]) => `${name}: ${value}\r\n`).join("");
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines}\r\n${text}`);
}

export async function open({ url, tls }) {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port, ...tls });
  await once(socket, "secureConnect");
  return socket.setNoDelay().setTimeout(TIMEOUT_MS, () => socket.destroy(new Error("no answer under load")));
}

/** Sends what `next` gives, each after the last answer, until it gives nothing. Rejects on anything but a 2xx. */
export function converse(socket, next, onAnswer) {
  return new Promise((resolve, reject) => {
    let [answer, sent] = ["", 0];
    const send = () => {
      const bytes = next();
      [answer, sent] = ["", performance.now()];
      if (bytes) socket.write(bytes);
      else resolve();
    };
    socket.on("error", reject).on("close", () => reject(new Error("the server closed a connection under load")));
    socket.on("data", (chunk) => {
      answer += chunk.latin1Slice();
      if (!isWhole(answer)) return;
      if (!answer.startsWith("HTTP/1.1 2")) return reject(new Error(`a request failed under load:\n${answer}`));
      onAnswer(performance.now() - sent);
      send();
    });
    send();
  });
}

function isWhole(answer) {
  const headEnd = answer.indexOf("\r\n\r\n");
  if (headEnd < 0) return false;
  const length = /\r\ncontent-length: (\d+)/i.exec(answer.slice(0, headEnd))?.[1];
  return length ? answer.length >= headEnd + 4 + Number(length) : answer.endsWith("\r\n0\r\n\r\n");
}
