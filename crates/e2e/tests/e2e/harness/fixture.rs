//! A test's view of one fixture server.

use std::path::PathBuf;

use super::*;

pub const FIXTURE: &str = env!("CARGO_BIN_EXE_toolscout-fixture");

pub struct Fixture {
    pub folder: Folder,
}

impl Fixture {
    pub fn new(path: PathBuf, script: &Script) -> Self {
        let folder = Folder(path);
        folder.save_script(script);
        Self { folder }
    }

    pub fn open_gate(&self) {
        self.folder.open_gate();
    }

    /// Takes effect at the next start.
    pub fn rescript(&self, script: Script) {
        self.folder.save_script(&script);
    }

    pub fn starts(&self) -> usize {
        self.pids().count()
    }

    pub fn is_running(&self) -> bool {
        self.pids().any(|pid| self.folder.is_running(pid))
    }

    #[track_caller]
    pub fn wait_for_starts(&self, count: usize) {
        wait_until("the server to start", || self.starts() >= count);
    }

    #[track_caller]
    pub fn wait_for_stop(&self) {
        wait_until("the server to stop", || !self.is_running());
    }

    pub fn messages(&self) -> impl Iterator<Item = Value> {
        self.folder.events().into_iter().filter_map(|event| match event {
            Event::Received { line } => Some(parse(&line)),
            Event::Started { .. } => None,
        })
    }

    pub fn received(&self, method: &str) -> Vec<Value> {
        self.messages().filter(|message| message["method"] == method).collect()
    }

    #[track_caller]
    pub fn wait_to_receive(&self, method: &str) -> Value {
        wait_for(method, || self.received(method).pop())
    }

    #[track_caller]
    pub fn assert_never_called(&self) {
        assert_eq!(self.received("tools/call"), Vec::<Value>::new());
    }

    fn pids(&self) -> impl Iterator<Item = u32> {
        self.folder.events().into_iter().filter_map(|event| match event {
            Event::Started { pid } => Some(pid),
            Event::Received { .. } => None,
        })
    }
}
