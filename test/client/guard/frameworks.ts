// The same guarded route in each framework. Each gives `call(headers)`, and counts the runs of its handler.
import { once } from "node:events";
import { createServer } from "node:http";
import express from "express";
import fastify from "fastify";
import { Hono } from "hono";
import { onTestFinished } from "vitest";

async function listening(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return (headers) => fetch(`http://127.0.0.1:${server.address().port}/`, { headers });
}

export const FRAMEWORKS = {
  "node:http": (guard, access, handle) => {
    const guarded = guard.node(access);
    return listening((request, response) =>
      guarded(request, response, () => response.end(JSON.stringify(handle(request)))),
    );
  },
  Express: (guard, access, handle) =>
    listening(express().get("/", guard.node(access), (request, response) => response.json(handle(request)))),
  Fastify: async (guard, access, handle) => {
    const app = fastify();
    // A late send is what lets a request slip past a careless hook.
    app.addHook("onSend", () => new Promise((done) => setImmediate(done)));
    await app.get("/", { onRequest: guard.fastify(access) }, async (request) => handle(request)).ready();
    return listening(app.routing);
  },
  Hono: (guard, access, handle) => {
    const app = new Hono().use(guard.hono(access)).get("/", (context) => context.json(handle(context)));
    return (headers) => app.request("/", { headers });
  },
  fetch: (guard, access, handle) => {
    const handler = guard.fetch(access, (request) => Response.json(handle(request)));
    return (headers) => handler(new Request("http://127.0.0.1/", { headers }));
  },
};

/** Gives a function from a token to the answer, with `entered` saying whether the handler ran. */
export async function serve(framework, guard, access) {
  let runs = 0;
  const call = await FRAMEWORKS[framework](guard, access, (request) => {
    runs++;
    return guard.userOf(request);
  });
  return async (token) => {
    const before = runs;
    const response = await call(token === undefined ? {} : { authorization: `Bearer ${token}` });
    const { status, headers } = response;
    return { status, headers: Object.fromEntries(headers), body: await response.json(), entered: runs > before };
  };
}
