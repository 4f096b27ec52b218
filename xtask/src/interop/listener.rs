//! The HTTP side of a mock model.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use serde_json::Value;
use tiny_http::{Header, Request, Response, ResponseBox, Server};

/// Answers requests on loopback, one at a time, and gathers a `T` from them.
pub struct Listener<T> {
    server: Arc<Server>,
    serving: JoinHandle<Result<T>>,
}

impl<T: Default + Send + 'static> Listener<T> {
    pub fn start(
        answer: impl Fn(&mut T, &Request, String) -> Result<ResponseBox> + Send + 'static,
    ) -> Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let listener = Arc::clone(&server);
        let serving = thread::spawn(move || {
            let mut gathered = T::default();
            for mut request in listener.incoming_requests() {
                let body = std::io::read_to_string(request.as_reader())?;
                let response = answer(&mut gathered, &request, body)?;
                request.respond(response)?;
            }
            Ok(gathered)
        });
        Ok(Self { server, serving })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn finish(self) -> Result<T> {
        self.server.unblock();
        self.serving.join().map_err(|_| anyhow!("the mock model panicked"))?
    }
}

pub fn path(request: &Request) -> &str {
    request.url().split('?').next().unwrap_or_default()
}

pub fn not_found() -> ResponseBox {
    Response::empty(404).boxed()
}

pub fn json(status: u16, body: &Value) -> ResponseBox {
    typed("application/json", body.to_string()).with_status_code(status)
}

/// An event with a `type` is named after it. A string is sent bare, as Chat's `[DONE]` is.
pub fn events(events: &[Value]) -> ResponseBox {
    let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        (None, None) => format!("data: {event}\n\n"),
    };
    typed("text/event-stream", events.iter().map(frame).collect())
}

fn typed(content_type: &'static str, body: String) -> ResponseBox {
    let header = Header::from_bytes("Content-Type", content_type).expect("it is ASCII");
    Response::from_string(body).with_header(header).boxed()
}
