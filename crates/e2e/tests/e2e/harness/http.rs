//! `serve --http`, and a client of it. HTTP/1.0 keeps replies free of chunks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use super::*;

pub type Headers = BTreeMap<String, String>;

pub struct Service {
    pub process: Process,
    pub address: String,
}

impl Sandbox {
    /// `address` may be `0`, for any free port.
    #[track_caller]
    pub fn serve_http(&self, address: &str, flags: &[&str]) -> Service {
        self.listening(&[&["serve", "--http", address], flags].concat())
    }

    /// Runs a command that says where it listens.
    #[track_caller]
    pub fn listening(&self, args: &[&str]) -> Service {
        let log = File::options().create(true).append(true).open(self.path(GATEWAY_LOG));
        let earlier = self.log().len();
        let mut command = self.command(args);
        let process = Process(command.stdin(Stdio::null()).stderr(log.unwrap()).spawn().unwrap());
        let address = wait_for("the address", || {
            Some(
                self.log()[earlier..]
                    .split_once("on http://")?
                    .1
                    .split_once(['/', '\n'])?
                    .0
                    .to_owned(),
            )
        });
        Service { process, address }
    }
}

impl Service {
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub fn client(&self, era: Era, token: &str) -> HttpClient {
        let mut client = self.stranger().with("authorization", &format!("Bearer {token}"));
        if era == Era::Legacy {
            client.era = era;
            let params =
                json!({"protocolVersion": LEGACY_VERSION, "capabilities": {"elicitation": {}}});
            let head = client.send("initialize", params).head();
            client = client.with("mcp-session-id", &head.1["mcp-session-id"]);
        }
        client
    }

    /// A modern client with no token.
    pub fn stranger(&self) -> HttpClient {
        let client =
            HttpClient { address: self.address.clone(), era: Era::Modern, headers: Headers::new() };
        client.with("host", &self.address).with("content-type", "application/json")
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.process.0), Signal::TERM).unwrap();
    }
}

#[derive(Clone)]
pub struct HttpClient {
    address: String,
    era: Era,
    headers: Headers,
}

impl HttpClient {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name.into(), value.into());
        client
    }

    pub fn fetch(&self, method_and_path: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut text = format!("{method_and_path} HTTP/1.0\r\ncontent-length: {}\r\n", body.len());
        text.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        stream.write_all(format!("{text}\r\n{body}").as_bytes()).unwrap();
        Reply(BufReader::new(stream))
    }

    pub fn send(&self, method: &str, mut params: Value) -> Reply {
        let mut client = self.clone();
        if self.era == Era::Modern {
            params["_meta"][VERSION_KEY] = json!(MODERN_VERSION);
            params["_meta"][CAPABILITIES_KEY] = json!({"elicitation": {}});
            client = client.with("mcp-protocol-version", MODERN_VERSION).with("mcp-method", method);
            if let Some(name) = params["name"].as_str() {
                client = client.with("mcp-name", name);
            }
        }
        let request = json!({"jsonrpc": "2.0", "id": 7000, "method": method, "params": params});
        client.fetch("POST /mcp", &request.to_string())
    }

    pub fn call(&self, name: &str, arguments: Value) -> Reply {
        self.send("tools/call", call_params(name, arguments))
    }

    #[track_caller]
    pub fn echo(&self, name: &str) -> Echo {
        self.call(name, json!({})).message().echo()
    }

    /// The status that a harmless request gets.
    pub fn status(&self) -> u16 {
        self.send("tools/list", json!({})).status()
    }
}

/// Dropping it hangs up.
pub struct Reply(BufReader<TcpStream>);

impl Reply {
    pub fn head(&mut self) -> (String, Headers) {
        read_head(&mut self.0)
    }

    pub fn status(&mut self) -> u16 {
        self.head().0.split(' ').nth(1).unwrap().parse().unwrap()
    }

    /// The status and the whole body.
    pub fn whole(&mut self) -> (u16, String) {
        (self.status(), std::io::read_to_string(&mut self.0).unwrap())
    }

    /// The next message, whether it is the body or an event.
    #[track_caller]
    pub fn message(&mut self) -> Message {
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let mut texts = lines.map(|line| line.trim_start_matches("data: ").to_owned());
        let raw = texts.find(|text| text.starts_with('{')).expect("a message");
        Message { json: parse(&raw), raw }
    }
}

/// The first line of a request or a response, and its headers.
pub fn read_head(stream: &mut impl BufRead) -> (String, Headers) {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    (first, lines.filter_map(header).collect())
}
