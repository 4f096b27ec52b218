//! HTTP/1.1 on one connection, so plain that the clock sees nothing of the client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::mcp_client::Wire;
use crate::service::{Service, announced_port};
use crate::supervised::Supervised;

pub struct Connection(BufReader<TcpStream>);

/// A request or a response.
pub struct Message {
    pub head: String,
    pub body: Vec<u8>,
    pub first_byte: Instant,
}

impl Connection {
    pub fn over(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::with_capacity(1 << 16, stream)))
    }

    pub fn open(port: u16) -> Result<Self> {
        Self::over(TcpStream::connect((Ipv4Addr::LOCALHOST, port))?)
    }

    /// Returns when it began to write.
    pub fn send(&mut self, head: &str, body: &str) -> Result<Instant> {
        let message = format!("{head}content-length: {}\r\n\r\n{body}", body.len());
        let sent = Instant::now();
        self.0.get_mut().write_all(message.as_bytes())?;
        Ok(sent)
    }

    pub fn post(&mut self, path: &str, headers: &str, body: &str) -> Result<Instant> {
        let host = self.0.get_ref().peer_addr()?;
        let kind = "content-type: application/json\r\naccept: application/json, text/event-stream";
        self.send(&format!("POST {path} HTTP/1.1\r\nhost: {host}\r\n{kind}\r\n{headers}"), body)
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.0.read_line(&mut line)? > 0, "the connection was closed");
        Ok(line)
    }

    pub fn receive(&mut self) -> Result<Message> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head += &self.line()?;
        }
        let length = header(&head, "content-length").map(str::parse).transpose()?;
        let is_chunked = header(&head, "transfer-encoding").is_some();
        if is_chunked || length > Some(0) {
            self.0.fill_buf()?;
        }
        let (first_byte, mut body) = (Instant::now(), Vec::with_capacity(length.unwrap_or(0)));
        let mut size = if is_chunked { self.chunk_size()? } else { length.unwrap_or(0) };
        while size > 0 {
            (&mut self.0).take(size as u64).read_to_end(&mut body)?;
            size = if is_chunked { self.line().and_then(|_| self.chunk_size())? } else { 0 };
        }
        if is_chunked {
            self.line()?;
        }
        Ok(Message { head, body, first_byte })
    }

    fn chunk_size(&mut self) -> Result<usize> {
        Ok(usize::from_str_radix(self.line()?.trim(), 16)?)
    }

    /// A response whose status is a success.
    pub fn response(&mut self) -> Result<Message> {
        let response = self.receive()?;
        let text = || String::from_utf8_lossy(&response.body);
        ensure!(response.head.starts_with("HTTP/1.1 2"), "{}{:.2000}", response.head, text());
        Ok(response)
    }
}

fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(':'));
    headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

/// A session with `toolscout serve --http`.
pub struct McpWire {
    connection: Connection,
    session_header: String,
    service: Service,
}

impl McpWire {
    pub fn start(serve: &mut Command) -> Result<Self> {
        let service = Service::start(serve.args(["--no-auth", "--http", "0"]), announced_port)?;
        Ok(Self {
            connection: Connection::open(service.port)?,
            session_header: String::new(),
            service,
        })
    }
}

impl Wire for McpWire {
    fn process(&self) -> &Supervised {
        &self.service.process
    }

    fn send(&mut self, message: &str) -> Result<Instant> {
        self.connection.post("/mcp", &self.session_header, message)
    }

    fn notify(&mut self, message: &str) -> Result<()> {
        self.send(message)?;
        self.connection.response().map(drop)
    }

    fn receive(&mut self, message: &mut Vec<u8>) -> Result<()> {
        let Message { head, body, .. } = self.connection.response()?;
        if self.session_header.is_empty() {
            let session = header(&head, "mcp-session-id").context("no session was opened")?;
            self.session_header = format!("mcp-session-id: {session}\r\n");
        }
        *message = body;
        Ok(())
    }
}
