//! The files through which a test and a fixture server talk behind the gateway's back.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Script;

const SCRIPT: &str = "script.json";
const LOG: &str = "log.jsonl";
const GATE: &str = "gate";

#[derive(Debug, Deserialize, Serialize)]
pub enum Event {
    Started { pid: u32 },
    Received { line: String },
}

#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn save_script(&self, script: &Script) {
        fs::create_dir_all(&self.0).expect("create the fixture's folder");
        let json = serde_json::to_vec(script).expect("serialise the script");
        fs::write(self.0.join(SCRIPT), json).expect("save the script");
    }

    pub fn script(&self) -> Script {
        let json = fs::read(self.0.join(SCRIPT)).expect("read the script");
        serde_json::from_slice(&json).expect("parse the script")
    }

    pub fn record(&self, event: &Event) {
        let line = serde_json::to_string(event).expect("serialise the event") + "\n";
        let log = File::options().create(true).append(true).open(self.0.join(LOG));
        log.and_then(|mut log| log.write_all(line.as_bytes())).expect("append to the log");
    }

    /// Leaves out a last line that is still being written.
    pub fn events(&self) -> Vec<Event> {
        let log = fs::read(self.0.join(LOG)).unwrap_or_default();
        serde_json::Deserializer::from_slice(&log).into_iter().map_while(Result::ok).collect()
    }

    pub fn open_gate(&self) {
        fs::write(self.0.join(GATE), "").expect("open the gate");
    }

    pub fn is_gate_open(&self) -> bool {
        self.0.join(GATE).exists()
    }

    /// This process counts as running while it holds the returned file. Unlike probing a pid, a
    /// lock is not fooled by zombies or by reuse.
    pub fn mark_running(&self) -> File {
        let pid = std::process::id();
        let file = File::create(self.lock_path(pid)).expect("create the lock file");
        file.lock().expect("take the lock");
        self.record(&Event::Started { pid });
        file
    }

    pub fn is_running(&self, pid: u32) -> bool {
        File::open(self.lock_path(pid)).expect("open the lock file").try_lock_shared().is_err()
    }

    fn lock_path(&self, pid: u32) -> PathBuf {
        self.0.join(format!("{pid}.lock"))
    }
}
