//! Ends a server together with whatever it started. Runners such as `npx` put the real server in a
//! grandchild, so on Unix each server leads a process group.

use tokio::process::{Child, Command};

#[derive(Debug)]
pub(crate) struct Family {
    #[cfg(unix)]
    group: Option<crate::warden::Ward>,
}

#[cfg(unix)]
impl Family {
    pub fn prepare(command: &mut Command) {
        command.process_group(0).env(crate::warden::MARK, &*crate::warden::OWN_MARK);
    }

    pub fn of(child: &Child) -> Self {
        let id = child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?));
        Self { group: id.map(crate::warden::Ward::new) }
    }

    /// Asks all members to end. Returns whether there were any.
    pub fn terminate(&self) -> bool {
        self.send(rustix::process::Signal::TERM)
    }

    pub fn kill(&self) {
        self.send(rustix::process::Signal::KILL);
    }

    pub fn is_alive(&self) -> bool {
        self.group
            .as_ref()
            .is_some_and(|group| rustix::process::test_kill_process_group(group.0).is_ok())
    }

    fn send(&self, signal: rustix::process::Signal) -> bool {
        self.group
            .as_ref()
            .is_some_and(|group| rustix::process::kill_process_group(group.0, signal).is_ok())
    }
}

/// Elsewhere only the child itself is ended, when its handle is dropped.
#[cfg(not(unix))]
impl Family {
    pub fn prepare(_: &mut Command) {}

    pub fn of(_: &Child) -> Self {
        Self {}
    }

    pub fn terminate(&self) -> bool {
        false
    }

    pub fn kill(&self) {}

    pub fn is_alive(&self) -> bool {
        false
    }
}
