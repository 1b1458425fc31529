// A P-256 signing key gives ES256 tokens.
import { prepareCurve } from "./support/signing-curve.mjs";

export const prepare = prepareCurve("P-256");
export { signingCurve as default } from "./support/signing-curve.mjs";
