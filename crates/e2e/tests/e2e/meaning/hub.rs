//! A model hub on loopback, which serves the same files under every name.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use crate::harness::*;

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<&'static str, Vec<u8>>,
    /// While this holds, the weights stop halfway.
    pub stalls: bool,
    /// The weights end halfway, short of their declared length.
    pub hangs_up: bool,
    /// The head of each request.
    pub requests: Vec<String>,
}

#[derive(Clone)]
pub struct Hub(Arc<Mutex<State>>);

impl Hub {
    /// Puts `sandbox` online, with this as its hub.
    pub fn serving(sandbox: &mut Sandbox) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        sandbox.env("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
        sandbox.env("HF_HUB_OFFLINE", "0");
        let state = State { files: TinyBert::new(1).files().into(), ..State::default() };
        let hub = Self(Arc::new(Mutex::new(state)));
        let own = hub.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let hub = own.clone();
                thread::spawn(move || hub.answer(stream));
            }
        });
        hub
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// How many requests have had `text` in them.
    pub fn asked_for(&self, text: &str) -> usize {
        self.state().requests.iter().filter(|request| request.contains(text)).count()
    }

    fn answer(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        let file = head.split(' ').nth(1).and_then(|path| path.rsplit('/').next()).unwrap_or("");
        self.state().requests.push(head.clone());
        let body = self.state().files.get(file).cloned();
        let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
        let body = body.unwrap_or_default();
        let length = body.len();
        write!(
            stream,
            "HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
        )?;
        stream.write_all(&body[..length / 2])?;
        if file == super::WEIGHTS {
            while self.state().stalls {
                thread::sleep(POLL_INTERVAL);
            }
            if self.state().hangs_up {
                return Ok(());
            }
        }
        stream.write_all(&body[length / 2..])
    }
}
