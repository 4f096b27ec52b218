use std::fmt;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

const TIME_TO_ANSWER: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version(pub [u32; 3]);

impl Version {
    /// Asks the `claude` in PATH.
    pub async fn installed() -> Option<Self> {
        let mut command = Command::new(which::which_global("claude").ok()?);
        command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(TIME_TO_ANSWER, command.output()).await.ok()?.ok()?;
        String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(Self::parse)
    }

    fn parse(word: &str) -> Option<Self> {
        let mut numbers = word.split(['.', '-', '+']).map(|number| number.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
