// The official TypeScript client's tour of the gateway; tour.py describes it.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, revision, askingTool] = process.argv.slice(2);

const client = new Client(
  { name: "tour", version: "1" },
  {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: revision === "2025-11-25" ? "legacy" : "auto" },
  },
);
client.setRequestHandler("elicitation/create", async ({ params }) => {
  const required = "requestedSchema" in params ? (params.requestedSchema.required ?? []) : [];
  const content = Object.fromEntries(required.map((name) => [name, `my ${name}`]));
  return { action: "accept", content };
});
const headers = { Authorization: `Bearer ${process.env.TOKEN}` };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

/** @type {number[]} */
const progress = [];

/**
 * @param {string} name
 * @param {object} args
 * @param {import("@modelcontextprotocol/client").RequestOptions} [options]
 */
const call = (name, args, options) =>
  client.callTool({ name: "call_tool", arguments: { name, arguments: args } }, options);

const report = {
  revision: client.getNegotiatedProtocolVersion(),
  tools: await client.listTools(),
  search: await client.callTool({
    name: "search_tools",
    arguments: { query: "sum of two numbers" },
  }),
  call: await call("everything__get-sum", { a: 1234, b: 4321 }),
  prompts: await client.listPrompts(),
  prompt: await client.getPrompt({
    name: "everything__args-prompt",
    arguments: { city: "Bergen" },
  }),
  resources: await client.listResources(),
  resource: await client.readResource({ uri: "demo://resource/static/document/features.md" }),
  templates: await client.listResourceTemplates(),
  templated: await client.readResource({ uri: "demo://resource/dynamic/text/42" }),
  completion: await client.complete({
    ref: { type: "ref/prompt", name: "everything__completable-prompt" },
    argument: { name: "department", value: "Eng" },
  }),
  slow: await call(
    "everything__trigger-long-running-operation",
    { duration: 0.6, steps: 3 },
    { onprogress: (update) => progress.push(update.progress) },
  ),
  progress,
  elicitation: await call(askingTool, {}),
};
await client.close();
console.log(JSON.stringify(report));
