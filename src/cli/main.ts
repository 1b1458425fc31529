#!/usr/bin/env node
// The entry point of `kubevouch` and `kubectl-vouch`.
import { loadBundle } from "./bundle.ts";

await loadBundle().runProgram();
