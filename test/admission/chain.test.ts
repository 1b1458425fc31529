import { expect, it } from "vitest";
import { admissionChain } from "../../src/admission/chain.ts";
import { badRequest } from "../../src/model/status.ts";
import { outcome, write } from "./support.ts";

const noting = (seen, name) => () => void seen.push(name);

it("runs each phase in order, across waits", async () => {
  const seen = [];
  const chain = admissionChain([
    { mutate: () => Promise.resolve().then(noting(seen, "m1")), validate: noting(seen, "v1") },
    { validate: noting(seen, "v2") },
    { mutate: noting(seen, "m3") },
  ]);
  await chain.mutate(write("CREATE", "pods"));
  expect(chain.validate(write("CREATE", "pods"))).toBeUndefined();
  expect(seen).toEqual(["m1", "m3", "v1", "v2"]);
});

it("stops at the first refusal", async () => {
  const seen = [];
  const chain = admissionChain([{ mutate: () => Promise.reject(badRequest("no")) }, { mutate: noting(seen, "m2") }]);
  expect(await outcome(chain, write("CREATE", "pods"))).toBe(400);
  expect(seen).toEqual([]);
});
