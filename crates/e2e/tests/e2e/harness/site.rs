//! A mock web server on a loopback port, and the parts of a legacy MCP server to run on it.

use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::*;

#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `POST /mcp`.
    pub target: String,
    pub headers: Headers,
    pub body: String,
    pub json: Value,
    pub stream: Arc<TcpStream>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn is_call(&self) -> bool {
        self.json["method"] == "tools/call"
    }

    pub fn write(&self, text: &str) {
        (&*self.stream).write_all(text.as_bytes()).ok();
    }

    pub fn reply(&self, status: u16, header: &str, body: &str) {
        let lines = [&format!("HTTP/1.1 {status} Mock"), "connection: close", header];
        let head = lines.join("\r\n");
        self.write(&format!("{}\r\ncontent-length: {}\r\n\r\n{body}", head.trim_end(), body.len()));
    }

    /// What a server with the one tool `forecast` answers, if this is a request.
    pub fn response(&self) -> Option<Value> {
        let (member, value) = match self.json["method"].as_str()? {
            "initialize" => {
                let capabilities = json!({"tools": {}, "resources": {"subscribe": true}});
                ("result", json!({"protocolVersion": LEGACY_VERSION, "capabilities": capabilities}))
            }
            "tools/list" => ("result", json!({"tools": forecaster().tools})),
            "tools/call" => ("result", json!({"content": [{"type": "text", "text": "sunny"}]})),
            "resources/subscribe" => ("result", json!({})),
            _ => ("error", json!({"code": METHOD_NOT_FOUND, "message": "no such method"})),
        };
        Some(json!({"jsonrpc": "2.0", "id": self.json.get("id")?, member: value}))
    }

    /// Answers over Streamable HTTP, as a server that knows only `session`.
    pub fn serve(&self, session: &str) {
        let is_known =
            self.header("mcp-session-id") == session || self.json["method"] == "initialize";
        match self.response() {
            _ if !self.target.starts_with("POST") => self.reply(405, "", ""),
            _ if !is_known => self.reply(404, "", ""),
            Some(json) => self.reply(200, &format!("mcp-session-id: {session}"), &json.to_string()),
            None => self.reply(202, "", ""),
        }
    }

    pub fn open_events(&self, endpoint: &str) {
        self.write("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n");
        self.write(&format!("event: endpoint\ndata: {endpoint}\n\n"));
    }
}

pub struct Site {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Site {
    /// Each request gets a thread, so `answer` may wait. It runs until the tests end.
    pub fn start(answer: impl Fn(&Request) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::downgrade(&requests);
        let handle = Arc::new(move |stream| {
            if let Some((request, log)) = read(stream).zip(log.upgrade()) {
                log.lock().unwrap().push(request.clone());
                answer(&request);
            }
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let handle = handle.clone();
                thread::spawn(move || handle(stream));
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The value of `header` in each call so far.
    pub fn calls_with(&self, header: &str) -> Vec<String> {
        let calls = self.requests().into_iter().filter(Request::is_call);
        calls.map(|call| call.header(header).to_owned()).collect()
    }
}

fn read(stream: TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let (first, headers) = read_head(&mut reader);
    let mut body = vec![0; headers.get("content-length").map_or(0, |size| size.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        target: first.rsplit_once(' ')?.0.to_owned(),
        headers,
        json: serde_json::from_slice(&body).unwrap_or_default(),
        body: String::from_utf8_lossy(&body).into_owned(),
        stream: reader.into_inner().into(),
    })
}
