//! Ends a server together with whatever it started. Runners such as `npx` put the real server in a
//! grandchild, so each server leads a process group on Unix, and has a job object on Windows.

use tokio::process::{Child, Command};

#[derive(Debug)]
pub(crate) struct Family {
    #[cfg(unix)]
    group: Option<crate::warden::Ward>,
    /// Closing it ends every member, even when we are killed.
    #[cfg(windows)]
    _job: Option<win32job::Job>,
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

/// Windows has no request to end: the end of its input is all the notice that a server gets.
#[cfg(windows)]
impl Family {
    pub fn prepare(_: &mut Command) {}

    pub fn of(child: &Child) -> Self {
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = child.raw_handle().and_then(|process| {
            let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())
                .and_then(|job| job.assign_process(process as isize).map(|()| job));
            job.inspect_err(|error| tracing::warn!("a server may outlive toolscout: {error}")).ok()
        });
        Self { _job: job }
    }

    pub fn terminate(&self) -> bool {
        false
    }

    pub fn kill(&self) {}

    pub fn is_alive(&self) -> bool {
        false
    }
}
