// The limit for a server on node:https: TLS, HTTP and JSON, with no decision made.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { adopt } from "../../test/parity/lib/children.mjs";
import { Client } from "../../test/parity/lib/client.mjs";
import { freePort } from "../../test/parity/lib/servers.mjs";
import { Workspace } from "../../test/parity/lib/workspace.mjs";
import { Population } from "../cluster/population.mjs";
import { SERVER_CORE } from "../load/cores.mjs";
import { wrkRate } from "../load/wrk.mjs";

const program = (port) => `
  const [cert, key] = process.argv.slice(1).map((file) => require('fs').readFileSync(file));
  require('https').createServer({ cert, key }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk)).on('end', () => {
      response.statusCode = 201;
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ ...JSON.parse(Buffer.concat(chunks)), status: { allowed: false } }));
    });
  }).listen(${port}, '127.0.0.1', () => console.log('up'));`;

export async function floor(options) {
  const [space, port] = [new Workspace(), await freePort()];
  const [command, ...pinning] = SERVER_CORE;
  const { certFile, keyFile } = space.serving;
  const child = adopt(spawn(command, [...pinning, process.execPath, "-e", program(port), certFile, keyFile]));
  try {
    await once(child.stdout, "data");
    const admin = new Client(`https://127.0.0.1:${port}`, { ca: space.ca });
    const reviews = new Population(options).userReviews({ bound: false });
    return { "access reviews/s, default roles": await wrkRate({ space, admin }, reviews, options.seconds) };
  } finally {
    child.kill();
    space.remove();
  }
}
