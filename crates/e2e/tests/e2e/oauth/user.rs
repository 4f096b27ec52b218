//! A user with a terminal and a browser, and a protected server named `shop`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use tempfile::NamedTempFile;

use super::authority::SECRET;
use super::mock::{Mock, block_on};
use crate::harness::*;

pub fn shop() -> (Sandbox, Mock) {
    let (mut sandbox, mock) = (Sandbox::new(), Mock::start());
    sandbox.define("shop", "url", json!(mock.url()));
    sandbox.env("TOOLSCOUT_LOG", "trace");
    (sandbox, mock)
}

pub fn with_expired_token() -> (Sandbox, Mock) {
    let (sandbox, mock) = shop();
    mock.state().authority.first_lifetime = 0;
    log_in(&sandbox);
    (sandbox, mock)
}

/// A command that is still running.
pub struct Running {
    pub process: Process,
    output: NamedTempFile,
}

impl Running {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let output = NamedTempFile::new().unwrap();
        let append = || File::options().append(true).open(output.path()).unwrap();
        let mut command = sandbox.command(args);
        command.stdin(Stdio::piped()).stdout(append()).stderr(append());
        Self { process: Process(command.spawn().unwrap()), output }
    }

    pub fn login(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, &["login", "--no-browser", "shop"])
    }

    pub fn output(&self) -> String {
        fs::read_to_string(self.output.path()).unwrap()
    }

    #[track_caller]
    pub fn url(&mut self) -> String {
        wait_for("the authorization URL", || {
            let has_ended = self.process.0.try_wait().unwrap().is_some();
            let output = self.output();
            let mut lines = output.split_inclusive('\n');
            let url = lines.find(|line| line.starts_with("http") && line.ends_with('\n'));
            assert!(url.is_some() || !has_ended, "{output}");
            url.map(|url| url.trim_end().to_owned())
        })
    }

    /// Approves the login, and returns where the browser is sent next.
    #[track_caller]
    pub fn approve(&mut self) -> String {
        visit(&self.url()).1.unwrap()
    }

    pub fn paste(&mut self, line: &str) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// Returns all that it printed, which must hold no code or token.
    #[track_caller]
    pub fn expect_code(mut self, code: i32) -> String {
        let status = self.process.wait_for_exit();
        let output = self.output();
        assert_eq!(status.code(), Some(code), "{output}");
        assert_omits(&output, &[SECRET, "panicked"]);
        output
    }
}

/// Logs in through the callback, with standard input at its end.
#[track_caller]
pub fn log_in(sandbox: &Sandbox) -> String {
    let mut login = Running::login(sandbox);
    drop(login.process.0.stdin.take());
    assert_eq!(visit(&login.approve()).0, 200);
    login.expect_code(0)
}

#[track_caller]
pub fn run(sandbox: &Sandbox, args: &[&str], code: i32) -> String {
    Running::start(sandbox, args).expect_code(code)
}

/// The status, and the target of a redirect.
pub fn visit(url: &str) -> (u16, Option<String>) {
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let response = block_on(async { client.build().unwrap().get(url).send().await.unwrap() });
    let location = response.headers().get("location").map(|it| it.to_str().unwrap().to_owned());
    (response.status().as_u16(), location)
}

/// The files anywhere in the sandbox that hold a token.
pub fn files_with_tokens(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = sandbox.files_under("");
    files.retain(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(SECRET));
    files
}
