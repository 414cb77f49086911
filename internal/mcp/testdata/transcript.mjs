// A whole cross-model review and a job that outlives its server, through the official TypeScript client.
// Arguments: the folder with node_modules, the gtwy-gate binary, a repository with a change.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";

const [modules, binary, workingDir] = process.argv.slice(2);
const require = createRequire(modules + "/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function connect() {
  const client = new Client({ name: "transcript", version: "1" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp"], env: process.env }));
  await client.listTools();
  return client;
}

let client = await connect();

async function call(name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result.structuredContent;
}

async function ended(statusTool, jobId) {
  while ((await call(statusTool, { jobId })).job.status === "running") await new Promise((go) => setTimeout(go, 50));
}

async function review() {
  const models = ["claude", "codex", "gemini"];
  const { evidence, report } = await call("review_changes", { workingDir, scope: "auto", models, stance: "adversarial" });
  assert.equal(evidence.complete, true);
  assert.equal(evidence.schemaVersion, "review-evidence.v2");
  assert.match(evidence.sha256, /^[0-9a-f]{64}$/);
  assert.deepEqual(evidence.files.map((file) => file.path), ["a.txt", "committed.txt", "staged.txt", "untracked.txt"]);
  const verdicts = {};
  for (const { provider, rawJobReference: { jobId } } of report.results) {
    await ended("job_status", jobId);
    verdicts[provider] = (await call("job_result", { jobId, provider })).normalized;
  }
  assert.deepEqual(Object.keys(verdicts), models);
  return { evidence, verdicts, validationId: report.validationId };
}

const first = await review();
assert.equal(first.verdicts.claude.verdict, "APPROVED_UNCONDITIONALLY", first.verdicts.claude.error);
assert.equal(first.verdicts.codex.verdict, "CHANGES_REQUIRED", first.verdicts.codex.error);
assert.match(first.verdicts.codex.rationale, /regression test/);
assert.equal(first.verdicts.gemini.verdict, "APPROVED_UNCONDITIONALLY", first.verdicts.gemini.error);

appendFileSync(workingDir + "/untracked.txt", "the added coverage\n");
const second = await review();
assert.notEqual(second.evidence.sha256, first.evidence.sha256);
const synthesized = await call("synthesize_validation", { validationId: second.validationId, workingDir });
assert.equal(synthesized.review.decision, "APPROVED_UNCONDITIONALLY", JSON.stringify(synthesized));

const prompt = "Inspect the authentication surface and return file:line findings.";
const jobId = (await call("claude_request_async", { prompt })).job.id;
let { job } = await call("llm_job_status", { jobId, afterProgressSeq: 0 });
const events = [...job.progress.events];
while (!events.some((event) => event.message === "Using a provider tool")) {
  assert.equal(job.status, "running", JSON.stringify(job));
  ({ job } = await call("llm_job_watch", { jobId, afterProgressSeq: job.progress.nextAfterSeq, waitMs: 30000 }, { onprogress() {} }));
  events.push(...job.progress.events);
}
assert.equal(job.status, "running");
assert.equal(job.progress.capability, "structured");
assert.equal(job.progress.nextAfterSeq, job.progress.highWaterSeq);
assert.equal(job.progress.hasMore, false);
assert.deepEqual(events.map((event) => event.seq), events.map((_, i) => i + 1));
assert.doesNotMatch(JSON.stringify(events), /Glob|private/);

await client.close();
console.log("stopped"); // the model answers only now
client = await connect();
await ended("llm_job_status", jobId);
const { result } = await call("llm_job_result", { jobId });
assert.equal(result.status, "completed", result.error);
assert.match(result.stdout, /auth\.go:12/);

const { status, receipt } = await call("validation_receipt", { validationId: second.validationId });
assert.equal(status, "minted");
assert.equal(receipt.report.evidenceSha256, second.evidence.sha256);
await client.close();
console.log("done");
