//! `toolscout proxy -- COMMAND`, with shell scripts for clients. The real ones are in `xtask`.

use std::fs::{self, Permissions};
use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::harness::*;

const KEY: &str = "a-fake-backend-key";

struct User {
    sandbox: Sandbox,
    backend: TcpListener,
    backend_url: String,
}

impl User {
    /// One whose command `name` is this script.
    fn with(name: &str, script: &str) -> Self {
        let mut sandbox = Sandbox::new();
        // A file written by this process could be open in another test's child, and so be busy.
        let source = sandbox.write("script", format!("#!/bin/sh\n{script}"));
        let mut copy = std::process::Command::new("cp");
        assert!(copy.arg(source).arg(sandbox.path(name)).status().unwrap().success());
        fs::set_permissions(sandbox.path(name), Permissions::from_mode(0o755)).unwrap();
        sandbox.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("").display()));
        let backend = TcpListener::bind("127.0.0.1:0").unwrap();
        let backend_url = format!("http://{}", backend.local_addr().unwrap());
        sandbox.env("BACKEND", &backend_url);
        Self { sandbox, backend, backend_url }
    }

    fn with_held_key(mut self) -> Self {
        self.sandbox.env("TOOLSCOUT_BACKEND_KEY", KEY);
        self
    }

    fn arguments<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["proxy", "--model", "none", "--backend", &self.backend_url], rest].concat()
    }

    fn run(&self, rest: &[&str]) -> Output {
        self.sandbox.run(&self.arguments(rest))
    }

    /// Launches `agent` in a process group of its own, as a shell does.
    fn start(&self) -> Process {
        let mut command = self.sandbox.command(&self.arguments(&["--", "agent"]));
        Process(command.process_group(0).stderr(Stdio::null()).spawn().unwrap())
    }

    fn written(&self, file: &str) -> String {
        let read = || fs::read_to_string(self.sandbox.path("work").join(file)).ok();
        wait_for(file, || read().filter(|text| text.ends_with('\n'))).trim_end().into()
    }
}

#[test]
fn the_client_has_its_arguments_input_output_and_status() {
    let user = User::with("agent", r#"printf '[%s]' "$@"; cat; exit 7"#);
    let arguments = user.arguments(&["--", "agent", "a b", "$(id)", "--load", "--", ""]);
    let output = user.sandbox.run_with_input(&arguments, "typed").expect_code(7);
    assert_eq!(output.stdout, "[a b][$(id)][--load][--][]typed");
}

#[test]
fn a_client_that_a_signal_ended_is_reported_as_a_shell_would() {
    User::with("agent", "kill -KILL $$").run(&["--", "agent"]).expect_code(137);
}

#[test]
fn a_missing_command_is_named() {
    let output = User::with("agent", "").run(&["--", "no-such-agent"]).expect_code(1);
    assert_mentions(&output.stderr, &["no-such-agent", "not found"]);
    assert_omits(&output.stderr, &["Listening"]);
}

#[test]
fn the_client_reaches_the_backend_without_its_key_and_the_proxy_ends_with_it() {
    let script = "env > env.part; mv env.part env; until [ -e done ]; do sleep 0.02; done";
    let mut user = User::with("agent", script).with_held_key();
    user.sandbox.env("no_proxy", "example.invalid");
    let mut launcher = user.start();
    let env = user.written("env");
    assert_omits(&env, &[KEY]);
    let value = |name| env.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    assert_eq!(value("NO_PROXY="), "example.invalid,127.0.0.1");
    assert!(!value("OPENAI_API_KEY=").is_empty());
    let url = value("OPENAI_BASE_URL=");
    assert_eq!(url, format!("{}/v1", value("ANTHROPIC_BASE_URL=")));

    let (address, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let get = |path: &str| {
        let mut client = TcpStream::connect(address).unwrap();
        write!(client, "GET /{path}/models HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
        BufReader::new(client)
    };
    assert_mentions(&read_head(&mut get("v1")).0, &["401"]);
    let _waiting = get(path);
    user.backend.set_nonblocking(true).unwrap();
    let (relayed, _) = wait_for("the request", || user.backend.accept().ok());
    let head = format!("{:?}", read_head(&mut BufReader::new(&relayed)));
    assert_mentions(&head, &["GET /v1/models", KEY]);
    assert_omits(&head, &[path.split('/').nth(1).unwrap()]);

    // The request is still unanswered.
    user.sandbox.write("work/done", "");
    assert!(launcher.wait_for_exit().success());
    assert!(TcpStream::connect(address).is_err());
}

#[test]
fn ctrl_c_is_left_to_the_client_and_other_signals_are_passed_on() {
    let user = User::with(
        "agent",
        "trap 'echo >> interrupted' INT; trap 'echo > hung-up' HUP; trap 'exit 9' TERM
        echo > ready; while kill -0 $PPID; do sleep 0.02; done",
    );
    let mut launcher = user.start();
    let id = Pid::from_child(&launcher.0);
    user.written("ready");
    kill_process(id, Signal::INT).unwrap();
    settle();
    assert!(!user.sandbox.path("work/interrupted").exists());
    kill_process_group(id, Signal::INT).unwrap();
    user.written("interrupted");
    kill_process(id, Signal::HUP).unwrap();
    user.written("hung-up");
    kill_process(id, Signal::TERM).unwrap();
    assert_eq!(launcher.wait_for_exit().code(), Some(9));
}

#[test]
fn claude_gets_one_private_settings_file_with_the_users_own_in_it() {
    let script = r#"echo "$*" > arguments; ls -l "$2" > listing; cat "$2""#;
    let user = User::with("claude", script).with_held_key();
    let own = json!({"model": "small", "env": {"A": "1", "ANTHROPIC_BASE_URL": "elsewhere"}});
    let own = user.sandbox.write("own.json", own);
    let output = user.run(&["--", "claude", "-p", "--settings", &own, "--", "--settings=x"]);
    let settings = output.expect_code(0).json();
    assert_eq!((&settings["model"], &settings["env"]["A"]), (&json!("small"), &json!("1")));
    assert_mentions(&settings["env"]["ANTHROPIC_BASE_URL"].to_string(), &["127.0.0.1", "/token/"]);
    assert_eq!(settings["env"]["ENABLE_TOOL_SEARCH"], "false");
    assert!(user.written("listing").starts_with("-rw-------"));
    let arguments = user.written("arguments");
    let file = arguments.split(' ').nth(1).unwrap();
    assert_eq!(arguments, format!("--settings {file} -p -- --settings=x"));
    assert!(!Path::new(file).exists());
    // Claude Code suggests this at its exit.
    user.run(&["--", "claude", "--settings", file, "--resume"]).expect_code(0);
    user.run(&["--", "claude", "--settings", "missing.json"]).expect_code(1);

    let kept = user.run(&["--client-search", "--", "claude", r#"--settings={"model":"b"}"#]).json();
    assert_eq!((&kept["model"], kept["env"].get("ENABLE_TOOL_SEARCH")), (&json!("b"), None));
    let broken = user.run(&["--", "claude", "--settings", "{"]).expect_code(1);
    assert_mentions(&broken.stderr, &["--settings", "not JSON"]);
}

#[test]
fn a_codex_that_shows_no_catalog_still_runs_and_no_secret_is_an_argument() {
    let script = r#"case "$*" in *"debug models") exit 2;; esac
        echo "$TOOLSCOUT_LAUNCH_TOKEN"; echo "$*""#;
    let output = User::with("codex", script).with_held_key().run(&["--", "codex", "exec", "hi"]);
    let output = output.expect_code(0);
    assert_mentions(&output.stderr, &["keeps its own search"]);
    let (token, arguments) = output.stdout.split_once('\n').unwrap();
    assert_mentions(arguments, &[r#"model_provider="toolscout" exec hi"#]);
    assert_omits(arguments, &[KEY, token, "model_catalog_json"]);
    assert_omits(&output.stderr, &[token]);
}

#[test]
fn only_the_opencode_providers_that_use_the_backend_are_moved() {
    let mut user = User::with(
        "opencode",
        r#"[ "$1" = debug ] || exec echo "$OPENCODE_CONFIG_CONTENT$ANTHROPIC_BASE_URL"
        printf '{"provider":{"own":{"options":{"baseURL":"%s/v1/"}},"openai":{}}}' "$BACKEND""#,
    );
    user.sandbox.env("OPENCODE_CONFIG_CONTENT", json!({"share": "disabled"}));
    let output = user.run(&["--", "opencode"]).expect_code(0);
    let origin = output.stderr.split_once("Listening on ").unwrap().1.lines().next().unwrap();
    let own = json!({"options": {"baseURL": format!("{origin}/v1")}});
    assert_eq!(output.json(), json!({"share": "disabled", "provider": {"own": own}}));
}
