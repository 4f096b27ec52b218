//! An MCP client of either era on one kept-alive connection, which reads only when told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::harness::*;

pub const TOKEN: &str = "a-fake-token-for-the-stress-tests-0123456789";

pub struct HttpClient {
    pub stream: BufReader<TcpStream>,
    era: Era,
    headers: String,
    last_id: u64,
}

impl HttpClient {
    pub fn connect(address: &str, era: Era) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        let mut headers = format!(
            "Host: {address}\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\n"
        );
        if era == Era::Modern {
            headers += &format!("Mcp-Protocol-Version: {MODERN_VERSION}\r\n");
        }
        let mut client = Self { stream: BufReader::new(stream), era, headers, last_id: 0 };
        if era == Era::Legacy {
            let params = json!({"protocolVersion": LEGACY_VERSION, "capabilities": {}});
            client.send("initialize", params);
            client.answer().result();
        }
        client
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Message {
        self.send("tools/call", call_params(name, arguments));
        self.answer()
    }

    pub fn send(&mut self, method: &str, mut params: Value) {
        let mut mirrored = String::new();
        if self.era == Era::Modern {
            params["_meta"][VERSION_KEY] = json!(MODERN_VERSION);
            params["_meta"][CAPABILITIES_KEY] = json!({});
            let name = params["name"].as_str().unwrap();
            mirrored = format!("Mcp-Method: {method}\r\nMcp-Name: {name}\r\n");
        }
        self.last_id += 1;
        let body =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let body = body.to_string();
        let request = self.head(&mirrored, body.len()) + &body;
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
    }

    pub fn head(&self, more_headers: &str, length: usize) -> String {
        let headers = &self.headers;
        format!("POST /mcp HTTP/1.1\r\n{headers}{more_headers}Content-Length: {length}\r\n\r\n")
    }

    /// Reads a response to its end. It must hold one answer, to the last request.
    #[track_caller]
    pub fn answer(&mut self) -> Message {
        let mut answers = self.messages();
        answers.retain(|message| message.json["method"].is_null());
        let [answer]: [Message; 1] = answers.try_into().expect("exactly one answer");
        assert_eq!(answer.json["id"], self.last_id, "{}", answer.raw);
        answer
    }

    /// All the messages of the next response.
    pub fn messages(&mut self) -> Vec<Message> {
        assert!(self.line().starts_with("HTTP/1.1 "), "no status line");
        let mut length = None;
        while let Some((name, value)) = self.line().split_once(": ") {
            match name {
                "content-length" => length = value.parse().ok(),
                "mcp-session-id" => self.headers += &format!("Mcp-Session-Id: {value}\r\n"),
                _ => {}
            }
        }
        let message = |raw: &str| Message { json: parse(raw), raw: raw.to_owned() };
        match length {
            Some(length) => vec![message(str::from_utf8(&self.bytes(length)).unwrap())],
            None => {
                let events = self.chunks();
                events.lines().filter_map(|line| line.strip_prefix("data: ")).map(message).collect()
            }
        }
    }

    fn chunks(&mut self) -> String {
        let mut body = Vec::new();
        loop {
            let length = usize::from_str_radix(&self.line(), 16).unwrap();
            body.extend(self.bytes(length));
            self.line();
            if length == 0 {
                return String::from_utf8(body).unwrap();
            }
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).expect("an answer");
        line.trim_end().to_owned()
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).expect("the rest of the answer");
        bytes
    }
}
