//! While a client runs, signals are for it to act on.

use std::io;
use std::process::{ExitCode, ExitStatus};

use tokio::process::Child;

pub use self::platform::{Signals, exit_code};

#[cfg(unix)]
mod platform {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};
    use tokio::signal::unix::{self, SignalKind};

    use super::*;

    pub struct Signals([unix::Signal; 4]);

    pub struct Received(Signal);

    impl Signals {
        pub fn listen() -> io::Result<Self> {
            let listen = |signal: Signal| unix::signal(SignalKind::from_raw(signal.as_raw()));
            let [a, b, c, d] = [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP].map(listen);
            Ok(Self([a?, b?, c?, d?]))
        }

        pub async fn next(&mut self) -> Received {
            let [interrupt, quit, terminate, hangup] = &mut self.0;
            Received(tokio::select! {
                _ = interrupt.recv() => Signal::INT,
                _ = quit.recv() => Signal::QUIT,
                _ = terminate.recv() => Signal::TERM,
                _ = hangup.recv() => Signal::HUP,
            })
        }
    }

    impl Received {
        /// The terminal has sent Ctrl-C to the child already, and a second one would make it quit.
        pub fn pass_on(self, child: &Child) {
            let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
            if let (Some(id), Signal::TERM | Signal::HUP) = (id, self.0) {
                kill_process(id, self.0).ok();
            }
        }

        pub fn exit_code(self) -> ExitCode {
            exit_code(ExitStatus::from_raw(self.0.as_raw()))
        }
    }

    /// As a shell reports it: 128 and the signal's number for a process that a signal ended.
    pub fn exit_code(status: ExitStatus) -> ExitCode {
        narrowed(status.code().or(status.signal().map(|number| 128 + number)))
    }
}

#[cfg(windows)]
mod platform {
    use super::*;

    pub struct Signals(tokio::signal::windows::CtrlC);

    pub struct Received;

    impl Signals {
        pub fn listen() -> io::Result<Self> {
            tokio::signal::windows::ctrl_c().map(Self)
        }

        pub async fn next(&mut self) -> Received {
            self.0.recv().await;
            Received
        }
    }

    impl Received {
        /// The console has sent it to the child already.
        pub fn pass_on(self, _: &Child) {}

        pub fn exit_code(self) -> ExitCode {
            ExitCode::FAILURE
        }
    }

    pub fn exit_code(status: ExitStatus) -> ExitCode {
        narrowed(status.code())
    }
}

fn narrowed(code: Option<i32>) -> ExitCode {
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
