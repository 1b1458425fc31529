// The script of a worker thread.
import { parentPort } from "node:worker_threads";
import { answerJob } from "./answer.ts";
import type { Job } from "./messages.ts";

parentPort?.on("message", async (job: Job) => parentPort?.postMessage(await answerJob(job)));
