import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { createGuard } from "../../../src/client/index.ts";
import { isolate, refusal } from "../../outbound/support.ts";
import { jwt } from "../support.ts";
import { serve } from "./frameworks.ts";
import { ACCEPTED, mockedGuard, READ, USER } from "./support.ts";

describe("options", () => {
  const audiences = ["reports"];
  test.each([
    [undefined, /must be an object/],
    [{}, /audiences must list/],
    [{ audiences: [] }, /audiences must list/],
    [{ audiences: [""] }, /audiences must list/],
    [{ audiences: "reports" }, /audiences must list/],
    [{ audience: "reports" }, /cannot have "audience"/],
    [{ unsafeAcceptApiServerTokens: "false" }, /true or false/],
    [{ unsafeAcceptApiServerTokens: true, audiences }, /neither/],
    [{ unsafeAcceptApiServerTokens: true, verifyLocally: { issuer: "i" } }, /neither/],
    [{ audiences, cacheSeconds: Number.NaN }, /cacheSeconds/],
    [{ audiences, cacheSeconds: 0, refusalCacheSeconds: 1 }, /refusalCacheSeconds/],
    [{ audiences, timeoutSeconds: 0 }, /timeoutSeconds/],
    [{ audiences, verifyLocally: {} }, /issuer/],
    [{ audiences, verifyLocally: { issuer: "i", jwksUri: "http://127.0.0.1/keys" } }, /https/],
    [{ audiences }, /not a pod/],
  ])("%j is refused", async (options, message) => {
    isolate();
    const error = { code: "invalid-configuration", message: expect.stringMatching(message) };
    await expect(createGuard(options)).rejects.toMatchObject(error);
  });
});

describe("reviews", () => {
  test("carry the audiences, and the whole user whatever the service does to its copy", async () => {
    const { guard, calls } = await mockedGuard();
    const call = await serve("fetch", guard, (_, user) => user.groups.push("system:masters") && READ);
    expect((await call("caller")).body).toEqual(USER);
    expect(calls.map(({ body }) => body.spec)).toEqual([
      { token: "caller", audiences: ["reports"] },
      { user: "web", uid: "1", groups: ["shop"], extra: { scopes: ["read"] }, resourceAttributes: READ },
    ]);
  });

  test("go out with the service's current token", async () => {
    const { kubeconfig, calls, statusOf } = await mockedGuard();
    await statusOf("a", "authenticated");
    writeFileSync(join(dirname(kubeconfig), "token"), "rotated");
    await statusOf("b", "authenticated");
    expect(calls.map(({ token }) => token)).toEqual(["own", "rotated"]);
  });

  test.each([undefined, "", "caller", "Basic YTpi", "Bearer", "Bearer a b", "Bearer a\n", "Bearer é", ["Bearer a"]])(
    "are not made for the header %j",
    async (header) => {
      const { guard, calls } = await mockedGuard();
      await expect(guard.check(header, READ)).rejects.toMatchObject({ status: 401 });
      expect(calls).toEqual([]);
    },
  );

  test.each([
    [{ audiences: ["vault", "reports"] }, 200],
    [{ audiences: ["reports2"] }, 401],
    [{ audiences: [] }, 401],
    [{ authenticated: false }, 401],
    [{ user: undefined }, 401],
    [{ user: { username: "system:anonymous" } }, 401],
    [{ user: { username: "web", groups: ["system:unauthenticated"] } }, 401],
    [{ authenticated: "false" }, 503],
    [{ audiences: "reports" }, 503],
    [{ user: { username: "web", groups: "shop" } }, 503],
  ])("a token's status with %j gives %i", async (change, status) => {
    const world = await mockedGuard();
    world.tokenStatus = { ...ACCEPTED, ...change };
    expect(await world.statusOf()).toBe(status);
  });

  test.each([
    [{ allowed: true, evaluationError: "one webhook is down" }, 200],
    [{}, 403],
    [{ allowed: false, denied: true }, 403],
    [{ allowed: false, evaluationError: "the webhook is down" }, 503],
    [{ allowed: true, denied: true }, 503],
    [{ allowed: "true" }, 503],
    [undefined, 503],
  ])("the access status %j gives %i", async (accessStatus, status) => {
    expect(await Object.assign(await mockedGuard(), { accessStatus }).statusOf()).toBe(status);
  });
});

describe("mappings", () => {
  test.each([
    true,
    "",
    {},
    { verb: "get" },
    { ...READ, verb: "" },
    { ...READ, apiGroup: "example.com" },
    { ...READ, path: "/" },
    { ...READ, name: ["a", "b"] },
    { ...READ, name: "x".repeat(20_000) },
    ...["/a/../x", "/a/%2E./x", "/a/..\\x", "/a/..%2fx", "/a/..?x", "/api", "/api/orders", "/apis/x", "/openapi/x"].map(
      (path) => ({ verb: "get", path }),
    ),
  ])("bad access %# gives 500, or stops the start if it is fixed", async (access) => {
    const { guard, errors } = await mockedGuard();
    expect(await (await serve("fetch", guard, () => access))("caller")).toMatchObject({ status: 500, entered: false });
    expect(errors).toMatchObject([{ code: "invalid-configuration" }]);
    expect(() => guard.node(access)).toThrow(/access/);
  });

  test.each(["/a/a..b", "/a/..a", "/a/a../b", "/a/.../b", "/apiary", "/shop/api/x"])(
    "%s is an ordinary path",
    async (path) => {
      const { guard } = await mockedGuard();
      expect(await guard.check("Bearer caller", { verb: "get", path })).toMatchObject({ username: USER.username });
    },
  );

  test("a request that was not let in has no user", async () => {
    const { guard } = await mockedGuard();
    expect(() => guard.userOf({})).toThrow(/has not passed/);
  });
});

describe("caches", () => {
  test.each([
    ["an accepted token", 10_000, "tokenStatus", ACCEPTED, {}, 200, 401],
    ["a refused token", 5000, "tokenStatus", {}, ACCEPTED, 401, 200],
    ["a permission", 10_000, "accessStatus", { allowed: true }, {}, 200, 403],
    ["a lack of one", 5000, "accessStatus", {}, { allowed: true }, 403, 200],
  ])("keep %s for %i ms", async (_, lifetime, field, first, second, before, after) => {
    const world = Object.assign(await mockedGuard(), { [field]: first });
    await world.statusOf();
    world[field] = second;
    world.clock.advance(lifetime - 1);
    expect(await world.statusOf()).toBe(before);
    world.clock.advance(1);
    expect(await world.statusOf()).toBe(after);
  });

  test("never outlive the token", async () => {
    const world = await mockedGuard();
    const token = jwt({ exp: world.clock.now() / 1000 + 2 });
    expect(await world.statusOf(token)).toBe(200);
    world.tokenStatus = {};
    world.clock.advance(2000);
    expect(await world.statusOf(token)).toBe(401);
  });

  test("tell users and questions apart", async () => {
    const world = await mockedGuard();
    await world.statusOf();
    world.accessStatus = {};
    world.tokenStatus = { ...ACCEPTED, user: { ...USER, extra: {} } };
    expect(await world.statusOf("another")).toBe(403);
    expect(await world.statusOf("caller", { ...READ, namespace: "shop" })).toBe(403);
    expect(await world.statusOf()).toBe(200);
  });

  test("can be off, and concurrent checks still share a request", async () => {
    const { statusOf, calls } = await mockedGuard({ cacheSeconds: 0 });
    expect(await Promise.all([statusOf(), statusOf(), statusOf()])).toEqual([200, 200, 200]);
    expect(calls).toHaveLength(2);
    await statusOf();
    expect(calls).toHaveLength(4);
  });
});

describe("outages", () => {
  test("a server that hangs gives 503 at the time-out", async () => {
    const world = await mockedGuard({ timeoutSeconds: 2 });
    world.intercept = () => new Promise(() => {});
    const status = world.statusOf();
    await vi.waitFor(() => expect(world.calls).toHaveLength(1));
    world.clock.advance(2000);
    expect(await status).toBe(503);
  });

  test("a passing failure is tried again", async () => {
    const world = await mockedGuard({ timeoutSeconds: 3600 });
    world.intercept = () => (world.calls.length === 1 ? refusal(500) : undefined);
    const status = world.statusOf();
    await vi.waitFor(() => expect(world.clock.advance(700) ?? world.calls.length).toBeGreaterThan(1));
    expect(await status).toBe(200);
  });

  test("Retry-After holds for all callers, and is passed on to them", async () => {
    const world = await mockedGuard({ cacheSeconds: 60 });
    await world.statusOf("known");
    world.intercept = () => refusal(429, "TooManyRequests", { details: { retryAfterSeconds: 20 } });
    await expect(world.guard.check("Bearer a", READ)).rejects.toMatchObject({ headers: { "retry-after": "20" } });
    world.intercept = () => {};
    world.clock.advance(19_999);
    expect([await world.statusOf("b"), await world.statusOf("known"), world.calls.length]).toEqual([503, 200, 3]);
    world.clock.advance(1);
    expect(await world.statusOf("b")).toBe(200);
  });

  test("pauses grow while the server fails", async () => {
    const world = await mockedGuard();
    world.intercept = () => refusal(503);
    for (let elapsed = 0; elapsed < 20_000; elapsed += 100, world.clock.advance(100))
      expect(await world.statusOf()).toBe(503);
    expect(world.calls.length).toBeGreaterThanOrEqual(7);
    expect(world.calls.length).toBeLessThanOrEqual(10);
  });

  test("a question that the server finds invalid shuts nobody else out", async () => {
    const world = await mockedGuard();
    world.intercept = ({ body }) => (body.spec.token === "odd" ? refusal(400) : undefined);
    expect([await world.statusOf("odd"), await world.statusOf()]).toEqual([503, 200]);
  });

  test("no error holds the caller's token", async () => {
    const world = await mockedGuard();
    const call = await serve("fetch", world.guard, () => Promise.reject(new Error("no route for s3cret")));
    await call("s3cret");
    world.intercept = ({ body }) => refusal(400, "BadRequest", { message: `bad ${body.spec.token}` });
    await world.statusOf("s3cret2");
    expect(world.errors).toHaveLength(2);
    expect(inspect(world.errors)).not.toContain("s3cret");
  });

  test("a logger that throws changes no answer", async () => {
    const printed = vi.spyOn(console, "error").mockImplementation(() => {});
    const world = await mockedGuard({ onError: () => JSON.parse("") });
    world.intercept = () => refusal(403);
    expect(await world.statusOf()).toBe(503);
    expect(printed).toHaveBeenCalledWith(expect.stringContaining("needs create on tokenreviews"));
    printed.mockRestore();
  });
});
