// Compiled, never run: the adapters must fit each framework's own types.
import { createServer } from "node:http";
import express, { type Request as ExpressRequest } from "express";
import fastify, { type FastifyRequest } from "fastify";
import { type Context, Hono } from "hono";
import { type Access, createGuard } from "kubevouch/client";

const guard = await createGuard({ audiences: ["reports"] });
const report = (name: string | undefined): Access => ({ verb: "get", resource: "reports", name });

const guarded = guard.node(({ url }) => report(url));
createServer((request, response) => guarded(request, response, () => response.end(guard.userOf(request).username)));

express()
  .use(guard.node("authenticated"))
  .get(
    "/:name",
    guard.node((request: ExpressRequest<{ name: string }>) => report(request.params.name)),
    (request, response) => response.json([request.params.name, guard.userOf(request)]),
  );

type Named = { Params: { name: string } };
fastify()
  .addHook("onRequest", guard.fastify("authenticated"))
  .get("/", { preHandler: guard.fastify("authenticated") }, async (request) => guard.userOf(request))
  .get<Named>(
    "/:name",
    { onRequest: guard.fastify((request: FastifyRequest<Named>) => report(request.params.name)) },
    async (request) => request.params.name,
  );

new Hono().use(guard.hono("authenticated")).get(
  "/:name",
  guard.hono((context: Context) => report(context.req.param("name"))),
  (context) => context.json(guard.userOf(context)),
);

guard.fetch(
  (request) => report(request.url),
  (request) => Response.json(guard.userOf(request)),
);

// @ts-expect-error: a permission needs its verb.
guard.node({ resource: "reports" });
