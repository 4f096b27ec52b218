//! The smallest useful MCP server: tools only, on stdio, opened with `initialize`.
//!
//! Implement [`Server`] and hand it to [`serve`].

use std::io::{self, BufRead, Write};

use serde::Deserialize;
use serde_json::{Value, json};

const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const PARSE_ERROR: i32 = -32700;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// Results are JSON text on one line, so a server may prepare them ahead of time.
pub trait Server {
    fn instructions(&self) -> &str;
    /// The result of `tools/list`.
    fn list(&self) -> String;
    /// The result of `tools/call`, or `None` for an unknown tool.
    fn call(&mut self, name: &str, arguments: &Value) -> Option<String>;
}

#[derive(Deserialize)]
struct Request {
    id: Option<Value>,
    method: String,
    #[serde(default)]
    params: Value,
}

/// Answers requests until the input ends.
pub fn serve(name: &str, mut server: impl Server) -> io::Result<()> {
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let (id, outcome) = match serde_json::from_str(&line?) {
            Ok(Request { id: None, .. }) => continue,
            Ok(Request { id: Some(id), method, params }) => {
                (id, answer(name, &mut server, &method, &params))
            }
            Err(error) => (Value::Null, Err((PARSE_ERROR, error.to_string()))),
        };
        let (key, body) = match outcome {
            Ok(result) => ("result", result),
            Err((code, message)) => {
                ("error", json!({"code": code, "message": message}).to_string())
            }
        };
        output.write_all(
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"{key}\":{body}}}\n").as_bytes(),
        )?;
    }
    Ok(())
}

/// A `tools/call` result with one text block.
pub fn text_result(text: &str, is_error: bool) -> String {
    json!({"content": [{"type": "text", "text": text}], "isError": is_error}).to_string()
}

fn answer(
    name: &str,
    server: &mut impl Server,
    method: &str,
    params: &Value,
) -> Result<String, (i32, String)> {
    match method {
        "initialize" => {
            let offered = REVISIONS.into_iter().find(|&known| params["protocolVersion"] == known);
            Ok(json!({
                "protocolVersion": offered.unwrap_or(REVISIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": name, "version": env!("CARGO_PKG_VERSION")},
                "instructions": server.instructions(),
            })
            .to_string())
        }
        "ping" => Ok("{}".into()),
        "tools/list" => Ok(server.list()),
        "tools/call" => {
            let tool = params["name"].as_str().unwrap_or_default();
            let result = server.call(tool, &params["arguments"]);
            result.ok_or_else(|| (INVALID_PARAMS, format!("unknown tool: {tool}")))
        }
        _ => Err((METHOD_NOT_FOUND, format!("unknown method: {method}"))),
    }
}
