import { expect } from "vitest";

/** Matches the StatusError of a 400 whose message holds the text. */
export function refusal(text) {
  return expect.objectContaining({ code: 400, message: expect.stringContaining(text) });
}
