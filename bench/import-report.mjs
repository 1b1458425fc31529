// Imports one module, and prints as JSON how long that took and what it loaded.
import { Session } from "node:inspector";

const start = performance.now();
await import(process.argv[2]);
const milliseconds = performance.now() - start;

const files = [];
const session = new Session();
session.connect();
// A debugger that starts is told of each script that has been compiled.
session.on("Debugger.scriptParsed", ({ params: { url } }) => url.startsWith("file:") && files.push(url));
session.post("Debugger.enable");
session.disconnect();
const native = process.report.getReport().sharedObjects.filter((path) => path.endsWith(".node"));
console.log(JSON.stringify({ milliseconds, files: files.filter((url) => url !== import.meta.url), native }));
