//! A blocking MCP client that times its requests.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::supervised::Supervised;

const PIPE_CAPACITY: usize = 1 << 16;

pub struct McpClient {
    pub instructions: String,
    wire: Box<dyn Wire>,
    /// Reused, so that no timing includes growing it.
    line: Vec<u8>,
    last_id: u64,
}

/// How messages get to a server and back.
pub trait Wire {
    fn process(&self) -> &Supervised;
    /// Returns when it began to write.
    fn send(&mut self, message: &str) -> Result<Instant>;
    fn notify(&mut self, message: &str) -> Result<()> {
        self.send(message).map(drop)
    }
    fn receive(&mut self, message: &mut Vec<u8>) -> Result<()>;
}

struct Pipes {
    process: Supervised,
    output: BufReader<ChildStdout>,
}

impl Wire for Pipes {
    fn process(&self) -> &Supervised {
        &self.process
    }

    fn send(&mut self, message: &str) -> Result<Instant> {
        let line = format!("{message}\n");
        let input = self.process.child.stdin.as_mut().context("no input pipe")?;
        let sent = Instant::now();
        input.write_all(line.as_bytes())?;
        Ok(sent)
    }

    fn receive(&mut self, message: &mut Vec<u8>) -> Result<()> {
        message.clear();
        let length = self.output.read_until(b'\n', message)?;
        ensure!(length > 0, "the server exited, or was killed for taking too long");
        Ok(())
    }
}

/// A reply's clock stops at its last byte, before any parsing.
pub struct Timed<T> {
    pub value: T,
    pub arrived: Instant,
    pub took: Duration,
}

pub struct Tool {
    pub name: String,
    pub description: String,
    /// The definition as it was sent.
    pub json: String,
}

#[derive(Deserialize)]
struct Message {
    id: Option<Value>,
    method: Option<String>,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
}

impl McpClient {
    pub fn connect(command: &mut Command) -> Result<Self> {
        let mut process = Supervised::spawn(command, Stdio::piped())?;
        let output = process.child.stdout.take().context("no output pipe")?;
        let output = BufReader::with_capacity(PIPE_CAPACITY, output);
        Self::over(Box::new(Pipes { process, output }))
    }

    pub fn over(wire: Box<dyn Wire>) -> Result<Self> {
        let mut client = Self { instructions: String::new(), wire, line: Vec::new(), last_id: 0 };
        let hello = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "xtask", "version": env!("CARGO_PKG_VERSION")},
        });
        let welcome = client.request("initialize", hello, |result| Ok(result.parse::<Value>()?))?;
        client.instructions = text_of(&welcome.value["instructions"]);
        client.wire.notify(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)?;
        Ok(client)
    }

    pub fn process_id(&self) -> u32 {
        self.wire.process().child.id()
    }

    pub fn list_tools(&mut self) -> Result<Timed<Vec<Tool>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            tools: Vec<Box<RawValue>>,
            next_cursor: Option<String>,
        }
        self.request("tools/list", json!({}), |result| {
            let page: Page = serde_json::from_str(result)?;
            ensure!(page.next_cursor.is_none(), "this client reads only lists of one page");
            let tools = page.tools.iter().map(|raw| {
                let tool: Value = raw.get().parse()?;
                let (name, description) = (text_of(&tool["name"]), text_of(&tool["description"]));
                Ok(Tool { name, description, json: raw.to_string() })
            });
            tools.collect()
        })
    }

    /// The text of a successful call. A result marked `isError` is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Timed<String>> {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}), |result| {
            let result: Value = result.parse()?;
            let blocks = result["content"].as_array().context("a result without content")?;
            let text: String = blocks.iter().map(|block| text_of(&block["text"])).collect();
            ensure!(result["isError"] != true, "{tool} failed: {text}");
            Ok(text)
        })
    }

    fn request<T>(
        &mut self,
        method: &str,
        params: Value,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<Timed<T>> {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let exchange = self.wire.send(&request.to_string()).and_then(|sent| {
            let (result, arrived) = self.receive()?;
            Ok(Timed { value: read(result.get())?, arrived, took: arrived - sent })
        });
        exchange
            .with_context(|| format!("{method} failed. Log:\n{}", self.wire.process().log_tail()))
    }

    fn receive(&mut self) -> Result<(Box<RawValue>, Instant)> {
        loop {
            self.wire.receive(&mut self.line)?;
            let arrived = Instant::now();
            let message: Message = serde_json::from_slice(&self.line)?;
            if message.method.is_some() {
                continue;
            }
            ensure!(message.id == Some(self.last_id.into()), "a reply to another request");
            match message.result {
                Some(result) => return Ok((result, arrived)),
                None => bail!("the server answered {}", message.error.unwrap_or_default()),
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
