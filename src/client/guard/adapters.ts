// The guard as middleware. Each framework is typed by the few members that are used, so that none is a dependency.
import type { UserInfo } from "../../model/users.ts";
import { failConfiguration } from "../error.ts";
import { type AccessOf, buildReviewAttributes, Refusal } from "./access.ts";
import type { Checker } from "./checker.ts";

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

interface ErrorResponse {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

/** Resolves to undefined if the request is allowed. */
type AuthFilter<R> = (request: R, authorization: unknown) => Promise<ErrorResponse | undefined>;

export function createAdapters(checker: Checker): Adapters {
  const users = new WeakMap<object, UserInfo>();
  const createFilter = <R extends object>(access: AccessOf<R>): AuthFilter<R> => {
    // An invalid constant `access` throws here, when the service starts.
    if (typeof access !== "function") buildReviewAttributes(access);
    return (request, authorization) =>
      checker.check(authorization, access, request).then((user) => void users.set(request, user), toErrorResponse);
  };
  return {
    node: (access) => nodeMiddleware(createFilter(access)),
    fastify: (access) => fastifyHook(createFilter(access)),
    hono: (access) => honoMiddleware(createFilter(access)),
    fetch: (access, handler) => {
      const filter = createFilter(access);
      return async (request, ...rest) => {
        const refusal = await filter(request, request.headers.get("authorization"));
        return refusal ? new Response(refusal.body, refusal) : handler(request, ...rest);
      };
    },
    userOf: (request) => users.get(request) ?? failConfiguration("this request has not passed the guard"),
  };
}

function nodeMiddleware<R extends NodeRequest>(filter: AuthFilter<R>) {
  return async (request: R, response: NodeResponse, next: () => void): Promise<void> => {
    const refusal = await filter(request, request.headers.authorization);
    if (!refusal) return next();
    // Other middleware, such as a time-out, may have answered meanwhile.
    if (response.headersSent) return;
    response.writeHead(refusal.status, refusal.headers);
    response.end(refusal.body);
  };
}

/** In callback style: Fastify goes on after an async hook unless it sees the reply as sent, which can come late. */
function fastifyHook<R extends NodeRequest>(filter: AuthFilter<R>) {
  return (request: R, reply: FastifyReply, done: () => void): void => {
    void filter(request, request.headers.authorization).then((refusal) => {
      if (!refusal) return done();
      reply.code(refusal.status);
      reply.headers(refusal.headers);
      reply.send(refusal.body as never);
    });
  };
}

function honoMiddleware<C extends HonoContext>(filter: AuthFilter<C>) {
  return async (context: C, next: () => Promise<void>): Promise<Response | undefined> => {
    const refusal = await filter(context, context.req.raw.headers.get("authorization"));
    if (refusal) return new Response(refusal.body, refusal);
    await next();
    return undefined;
  };
}

function toErrorResponse(thrown: unknown): ErrorResponse {
  const { status, headers, message } = thrown instanceof Refusal ? thrown : new Refusal(500);
  const body = JSON.stringify({ code: status, message });
  return { status, headers: { ...headers, "content-type": "application/json", "cache-control": "no-store" }, body };
}
