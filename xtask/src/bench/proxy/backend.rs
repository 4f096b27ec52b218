//! A model API that answers at once, without reading what it is sent.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result};

use super::Dialect;
use crate::bench::http::Connection;

pub struct Backend {
    pub port: u16,
    sizes: Receiver<usize>,
}

impl Backend {
    /// It lasts as long as the task.
    pub fn start() -> Result<Self> {
        let (listener, (seen, sizes)) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, mpsc::channel());
        let port = listener.local_addr()?.port();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let seen = seen.clone();
                thread::spawn(move || serve(stream, &seen));
            }
        });
        Ok(Self { port, sizes })
    }

    /// The size of the last request since this was last asked.
    pub fn take_request(&self) -> Option<usize> {
        self.sizes.try_iter().last()
    }
}

fn serve(stream: TcpStream, seen: &Sender<usize>) -> Result<()> {
    let mut connection = Connection::over(stream)?;
    let replies = Dialect::ALL.map(|dialect| (dialect.path(), dialect.reply()));
    loop {
        let request = connection.receive()?;
        let reply = replies.iter().find(|(path, _)| request.head.contains(path));
        let (_, reply) = reply.context("a request for no model")?;
        seen.send(request.body.len())?;
        connection.send("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n", reply)?;
    }
}
