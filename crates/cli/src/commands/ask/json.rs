//! `ask --json`: a line for each message. Arguments and results are shown as they were sent.

use serde_json::json;
use toolscout::{Message, Usage};
use toolscout_json::{ObjectWriter, Raw, quote};

pub fn line(message: &Message) -> Option<String> {
    let of = |kind| ObjectWriter::new().string("type", kind);
    let line = match message {
        Message::Init { tool_search, loaded, outages, .. } => {
            let outages = outages.iter().map(|it| json!({"server": it.server, "error": it.error}));
            of("init")
                .raw("toolSearch", tool_search.to_string())
                .raw("loaded", json!(loaded).to_string())
                .raw("outages", json!(outages.collect::<Vec<_>>()).to_string())
        }
        Message::Text(text) => of("text").string("text", text),
        Message::Usage(usage) => with_usage(of("usage"), usage),
        Message::Search { query, loaded, .. } => {
            of("search").string("query", query).raw("loaded", json!(loaded).to_string())
        }
        Message::ToolCall { id, name, arguments, .. } => {
            let arguments = Raw::parse(arguments).map_or_else(|_| quote(arguments), Raw::compact);
            of("call").string("id", id).string("name", name).raw("arguments", arguments)
        }
        Message::ToolResult { id, name, output, .. } => {
            let result = Raw::trusted(output.json()).compact();
            of("result").string("id", id).string("name", name).raw("result", result)
        }
        Message::Compacted { tokens_before, summary, .. } => of("compacted")
            .raw("tokensBefore", tokens_before.to_string())
            .string("summary", summary),
        Message::Retry { delay, reason, .. } => {
            of("retry").raw("delayMs", delay.as_millis().to_string()).string("reason", reason)
        }
        Message::Answer(answer) => {
            let line =
                of("answer").string("text", &answer.text).raw("turns", answer.turns.to_string());
            with_usage(line, &answer.usage)
        }
        _ => return None,
    };
    Some(line.finish())
}

fn with_usage(line: ObjectWriter, usage: &Usage) -> ObjectWriter {
    line.raw("inputTokens", usage.input_tokens.to_string())
        .raw("outputTokens", usage.output_tokens.to_string())
}
