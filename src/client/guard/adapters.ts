// The frameworks, described by the little that the guard uses of them, so that none is a dependency.
import type { UserInfo } from "../../model/users.ts";
import { refuse } from "../option-checks.ts";
import { type AccessOf, attributesOf } from "./access.ts";
import type { Checker } from "./checker.ts";
import { Refusal } from "./refusal.ts";

interface NodeRequest {
  readonly headers: { readonly authorization?: string | undefined };
  readonly method?: string | undefined;
  readonly url?: string | undefined;
}

interface NodeResponse {
  readonly headersSent: boolean;
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
}

interface FastifyReply {
  code(status: number): unknown;
  headers(headers: Record<string, string>): unknown;
  send(body: never): unknown;
}

interface HonoContext {
  readonly req: { readonly raw: Request };
}

export interface Adapters {
  /** Middleware for Express and `node:http`. It calls `next` only to let the request in, never with an error. */
  node<R extends NodeRequest>(
    access: AccessOf<R>,
  ): (request: R, response: NodeResponse, next: () => void) => Promise<void>;
  /** An `onRequest` or `preHandler` hook for Fastify. */
  fastify<R extends NodeRequest>(
    access: AccessOf<R>,
  ): (request: NoInfer<R>, reply: FastifyReply, done: () => void) => void;
  /** Middleware for Hono. The context stands for the request, in `access` and in `userOf`. */
  hono<C extends HonoContext>(
    access: AccessOf<C>,
  ): (context: C, next: () => Promise<void>) => Promise<Response | undefined>;
  /** Wraps a handler that takes a `Request` and gives a `Response`. */
  fetch<R extends Request, Rest extends unknown[]>(
    access: AccessOf<R>,
    handler: (request: R, ...rest: Rest) => Response | Promise<Response>,
  ): (request: R, ...rest: Rest) => Promise<Response>;
  /** Who sent a request that this guard let in. It throws for any other, so a route that lacks its guard fails. */
  userOf(request: object): UserInfo;
}

interface Answer {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

/** Nothing if the request may go on. */
type Gate<R> = (request: R, authorization: unknown) => Promise<Answer | undefined>;

export function adaptersOf(checker: Checker): Adapters {
  const users = new WeakMap<object, UserInfo>();
  const gateOf = <R extends object>(access: AccessOf<R>): Gate<R> => {
    // A fixed access that is wrong stops the service's start.
    if (typeof access !== "function") attributesOf(access);
    return (request, authorization) =>
      checker.check(authorization, access, request).then((user) => void users.set(request, user), answerOf);
  };
  return {
    node: (access) => nodeMiddleware(gateOf(access)),
    fastify: (access) => fastifyHook(gateOf(access)),
    hono: (access) => honoMiddleware(gateOf(access)),
    fetch: (access, handler) => {
      const gate = gateOf(access);
      return async (request, ...rest) => {
        const answer = await gate(request, request.headers.get("authorization"));
        return answer ? new Response(answer.body, answer) : handler(request, ...rest);
      };
    },
    userOf: (request) => users.get(request) ?? refuse("this request has not passed the guard"),
  };
}

function nodeMiddleware<R extends NodeRequest>(gate: Gate<R>) {
  return async (request: R, response: NodeResponse, next: () => void): Promise<void> => {
    const answer = await gate(request, request.headers.authorization);
    if (!answer) return next();
    // Other middleware, such as a time-out, may have answered meanwhile.
    if (response.headersSent) return;
    response.writeHead(answer.status, answer.headers);
    response.end(answer.body);
  };
}

/** In callback style: Fastify goes on after an async hook unless it sees the reply as sent, which can come late. */
function fastifyHook<R extends NodeRequest>(gate: Gate<R>) {
  return (request: R, reply: FastifyReply, done: () => void): void => {
    void gate(request, request.headers.authorization).then((answer) => {
      if (!answer) return done();
      reply.code(answer.status);
      reply.headers(answer.headers);
      reply.send(answer.body as never);
    });
  };
}

function honoMiddleware<C extends HonoContext>(gate: Gate<C>) {
  return async (context: C, next: () => Promise<void>): Promise<Response | undefined> => {
    const answer = await gate(context, context.req.raw.headers.get("authorization"));
    if (answer) return new Response(answer.body, answer);
    await next();
    return undefined;
  };
}

function answerOf(thrown: unknown): Answer {
  const { status, headers, message } = thrown instanceof Refusal ? thrown : new Refusal(500);
  const body = JSON.stringify({ code: status, message });
  return { status, headers: { ...headers, "content-type": "application/json", "cache-control": "no-store" }, body };
}
