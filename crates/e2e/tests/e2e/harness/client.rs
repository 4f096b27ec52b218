//! A raw MCP client of either era, which keeps the bytes it receives.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::*;

pub const CLIENT_ERAS: [Era; 2] = [Era::Legacy, Era::Modern];
/// A client's era and its server's.
pub const ERA_PAIRS: [(Era, Era); 4] = [
    (Era::Legacy, Era::Legacy),
    (Era::Legacy, Era::Modern),
    (Era::Modern, Era::Legacy),
    (Era::Modern, Era::Modern),
];
pub const OWN_TOOLS: [&str; 3] = ["search_tools", "call_read_tool", "call_tool"];
pub const LIST_CHANGED: &str = "notifications/tools/list_changed";

pub struct Client {
    pub process: Process,
    /// What it declares from now on.
    pub capabilities: Value,
    era: Era,
    lines: Receiver<String>,
    unread: Vec<Message>,
    last_id: u64,
}

impl Client {
    pub fn spawn(command: &mut Command, era: Era) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        // Far from the gateway's own upstream ids, so that mixing them up shows.
        Self {
            process: Process(child),
            capabilities: json!({}),
            era,
            lines,
            unread: Vec::new(),
            last_id: 7000,
        }
    }

    /// Does what a client of this era does first.
    #[track_caller]
    pub fn open(&mut self) -> Value {
        match self.era {
            Era::Legacy => self.initialize(LEGACY_VERSION),
            _ => self.request("server/discover", json!({})).result().clone(),
        }
    }

    #[track_caller]
    pub fn initialize(&mut self, version: &str) -> Value {
        let info = json!({"name": "e2e", "version": "1.0.0"});
        let params = json!({"protocolVersion": version, "capabilities": self.capabilities, "clientInfo": info});
        let result = self.request("initialize", params).result().clone();
        self.notify("notifications/initialized", json!({}));
        result
    }

    /// Ends the input, as a client does when it quits.
    #[track_caller]
    pub fn close(mut self) -> ExitStatus {
        self.process.0.stdin.take();
        self.process.wait_for_exit()
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let stdin = self.process.0.stdin.as_mut().unwrap();
        stdin.write_all(&[line.as_ref(), b"\n"].concat()).expect("the gateway reads its input");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// Sends `params` byte for byte, adding no `_meta`.
    pub fn send_raw(&mut self, method: &str, params: impl Display) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.send_line(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#
        ));
        id
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        let params = self.with_meta(params);
        self.send_raw(method, params)
    }

    pub fn with_meta(&self, mut params: Value) -> Value {
        if self.era == Era::Modern {
            params["_meta"][VERSION_KEY] = json!(MODERN_VERSION);
            params["_meta"][CAPABILITIES_KEY] = self.capabilities.clone();
        }
        params
    }

    /// Takes the first message that matches; others stay unread.
    #[track_caller]
    pub fn receive(&mut self, what: &str, matches: impl Fn(&Value) -> bool) -> Message {
        loop {
            if let Some(index) = self.unread.iter().position(|message| matches(&message.json)) {
                return self.unread.remove(index);
            }
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => self.keep(line),
                Err(error) => panic!("no {what} ({error}); unread: {:#?}", self.unread),
            }
        }
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Message {
        self.receive("response", |message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.receive(method, |message| message["method"] == method).json["params"].take()
    }

    /// Whether such a notification came before the last message that was taken.
    pub fn has_unread(&self, method: &str) -> bool {
        self.unread.iter().any(|message| message.json["method"] == method)
    }

    #[track_caller]
    pub fn assert_quiet(&mut self) {
        settle();
        while let Ok(line) = self.lines.try_recv() {
            self.keep(line);
        }
        assert!(self.unread.is_empty(), "unexpected: {:#?}", self.unread);
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Message {
        let id = self.send(method, params);
        self.response(id)
    }

    #[track_caller]
    pub fn list(&mut self) -> Message {
        self.request("tools/list", json!({}))
    }

    /// Calls a tool of the gateway's own list.
    #[track_caller]
    pub fn call_listed(&mut self, name: &str, arguments: Value) -> Message {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))
    }

    pub fn start_call(&mut self, name: &str, arguments: Value) -> u64 {
        self.send("tools/call", call_params(name, arguments))
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Message {
        self.request("tools/call", call_params(name, arguments))
    }

    #[track_caller]
    pub fn call_read(&mut self, name: &str) -> Message {
        self.call_listed("call_read_tool", json!({"name": name, "arguments": {}}))
    }

    /// Calls a tool without arguments, expecting it to reach its server.
    #[track_caller]
    pub fn echo(&mut self, name: &str) -> Echo {
        self.call(name, json!({})).echo()
    }

    #[track_caller]
    pub fn search(&mut self, query: &str) -> Answer {
        Answer { text: self.call_listed("search_tools", json!({"query": query})).text() }
    }

    /// Repeats a search until it shows `hit`.
    #[track_caller]
    pub fn wait_for_hit(&mut self, query: &str, hit: &str) -> Answer {
        wait_for(hit, || Some(self.search(query)).filter(|answer| answer.hits().contains(&hit)))
    }

    #[track_caller]
    fn keep(&mut self, raw: String) {
        let json = parse(&raw);
        assert_eq!(json["jsonrpc"], "2.0", "stdout is for JSON-RPC alone: {raw}");
        self.unread.push(Message { raw, json });
    }
}

/// The `params` of a `tools/call` that runs a tool through `call_tool`.
pub fn call_params(name: &str, arguments: Value) -> Value {
    json!({"name": "call_tool", "arguments": {"name": name, "arguments": arguments}})
}
