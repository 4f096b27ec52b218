//! Waiting for events.

use std::process::{Child, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use toolscout_e2e::POLL_INTERVAL;

/// How long anything may take. Below `MCP_TIMEOUT`'s 30 s, so waiting that out fails a test.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// A timeout that no test outlasts.
pub const FOREVER_MS: u64 = 600_000;

#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        sleep(POLL_INTERVAL);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Gives something that must not happen its chance. Load can hide a fault, but never invent one.
pub fn settle() {
    sleep(Duration::from_millis(250));
}

/// A child that a failing test does not leave behind.
pub struct Process(pub Child);

impl Process {
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        wait_for("toolscout to exit", || self.0.try_wait().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
