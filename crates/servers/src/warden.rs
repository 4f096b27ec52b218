//! Ends the servers if this process is killed before it can end them itself.
//!
//! A shell outside our process group reads which groups are running from a pipe. The kernel closes
//! the pipe however we end, and the shell then signals the groups on its last line. On Linux it also
//! finds the descendants that have left their group, by a variable that they have inherited.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustix::process::Pid;

pub(crate) const MARK: &str = "MCP_GATEWAY_RUN";

pub(crate) static OWN_MARK: LazyLock<String> = LazyLock::new(|| {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}-{}", std::process::id(), now.as_nanos())
});

const SCRIPT: &str = r#"while read -r line; do groups=$line; done
marked() { grep -lszxF "$1" /proc/[0-9]*/environ | cut -d/ -f3; }
left=$groups$(marked "$1")
[ -n "$left" ] || exit 0
kill -s TERM -- $left; sleep 1; kill -s KILL -- $groups $(marked "$1")"#;

static WARDEN: LazyLock<Mutex<Warden>> = LazyLock::new(|| {
    let shell = Command::new("/bin/sh")
        .args(["-c", SCRIPT, "toolscout-warden", &format!("{MARK}={}", *OWN_MARK)])
        .env_clear()
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .inspect_err(|error| tracing::warn!("servers may outlive a killed toolscout: {error}"));
    Mutex::new(Warden { shell: shell.ok(), groups: BTreeSet::new() })
});

struct Warden {
    shell: Option<Child>,
    groups: BTreeSet<i32>,
}

/// A process group in the warden's care, until this is dropped.
#[derive(Debug)]
pub(crate) struct Ward(pub Pid);

impl Ward {
    pub fn new(group: Pid) -> Self {
        tell(|groups| groups.insert(group.as_raw_pid()));
        Self(group)
    }
}

impl Drop for Ward {
    fn drop(&mut self) {
        tell(|groups| groups.remove(&self.0.as_raw_pid()));
    }
}

fn tell(change: impl FnOnce(&mut BTreeSet<i32>) -> bool) {
    let mut warden = WARDEN.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut warden.groups);
    let line: String = warden.groups.iter().map(|group| format!("-{group} ")).collect();
    if let Some(pipe) = warden.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
        pipe.write_all((line + "\n").as_bytes()).ok();
    }
}
