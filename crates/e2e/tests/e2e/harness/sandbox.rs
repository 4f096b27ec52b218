//! A user's machine in a temporary folder: home, config and environment.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::*;

pub const CONFIG: &str = "toolscout/config.json";
pub(super) const GATEWAY_LOG: &str = "gateway.log";

pub struct Sandbox {
    binary: &'static Path,
    root: TempDir,
    config: Value,
    env: BTreeMap<String, String>,
}

impl Sandbox {
    /// Waits are endless unless a test shortens them, so a slow machine changes no outcome.
    pub fn new() -> Self {
        let mut sandbox = Self {
            binary: binary::path(),
            root: tempfile::tempdir().unwrap(),
            config: json!({"mcpServers": {}}),
            env: BTreeMap::new(),
        };
        for folder in ["home", "toolscout", "work"] {
            fs::create_dir(sandbox.path(folder)).unwrap();
        }
        sandbox.setting("searchWaitMs", json!(FOREVER_MS));
        sandbox.env("MCP_CONNECT_TIMEOUT_MS", FOREVER_MS);
        sandbox
    }

    /// A sandbox with one server, named `notes`.
    pub fn with_notes(script: Script) -> (Self, Fixture) {
        let mut sandbox = Self::new();
        let notes = sandbox.add("notes", script);
        (sandbox, notes)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    /// Returns the file's path, ready to be an argument.
    pub fn write(&self, relative: &str, content: impl ToString) -> String {
        let path = self.path(relative);
        fs::write(&path, content.to_string()).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn add(&mut self, server: &str, script: Script) -> Fixture {
        let number = self.config["mcpServers"].as_object().unwrap().len();
        let fixture = Fixture::new(self.path(&format!("fixture-{number}")), &script);
        self.define(server, "command", json!(FIXTURE));
        self.define(server, "args", json!([fixture.folder.0]));
        fixture
    }

    /// Sets one key of a server's definition.
    pub fn define(&mut self, server: &str, key: &str, value: Value) {
        self.config["mcpServers"][server][key] = value;
        self.write(CONFIG, &self.config);
    }

    /// Sets one key under `toolscout`.
    pub fn setting(&mut self, key: &str, value: Value) {
        self.config["toolscout"][key] = value;
        self.write(CONFIG, &self.config);
    }

    pub fn env(&mut self, name: &str, value: impl ToString) {
        self.env.insert(name.to_owned(), value.to_string());
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        command.args(args).current_dir(self.path("work")).env_clear();
        command.env("HOME", self.path("home")).env("TOOLSCOUT_HOME", self.path("toolscout"));
        command.env("TOOLSCOUT_SYSTEM_ROOT", self.path("system"));
        command.env("HF_HUB_OFFLINE", "1").envs(&self.env);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Output {
        self.run_with_input(args, "")
    }

    #[track_caller]
    pub fn run_with_input(&self, args: &[&str], input: &str) -> Output {
        let create = |name| File::create(self.path(name)).unwrap();
        let mut command = self.command(args);
        command.stdin(File::open(self.write("stdin", input)).unwrap());
        command.stdout(create("stdout")).stderr(create("stderr"));
        let code = Process(command.spawn().unwrap()).wait_for_exit().code();
        Output { code, stdout: self.read("stdout"), stderr: self.read("stderr") }
    }

    /// Starts the gateway, sending it nothing.
    pub fn serve(&self, era: Era, flags: &[&str]) -> Client {
        let log = File::options().create(true).append(true).open(self.path(GATEWAY_LOG));
        Client::spawn(self.command(&["serve"]).args(flags).stderr(log.unwrap()), era)
    }

    #[track_caller]
    pub fn connect_as(&self, era: Era) -> Client {
        let mut client = self.serve(era, &[]);
        client.open();
        client
    }

    #[track_caller]
    pub fn connect(&self) -> Client {
        self.connect_as(Era::Legacy)
    }

    #[track_caller]
    pub fn warm_cache(&self) {
        self.run(&["status"]).expect_code(0);
    }

    pub fn cached_lists(&self) -> Vec<PathBuf> {
        let mut files = self.files_under("toolscout/cache/lists");
        files.retain(|path| path.extension().is_some_and(|extension| extension == "list"));
        files
    }

    pub fn files_under(&self, relative: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut pending = vec![self.path(relative)];
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
                Err(_) if path.is_file() => files.push(path),
                Err(_) => {}
            }
        }
        files
    }

    /// What the gateways of this sandbox have written to stderr.
    pub fn log(&self) -> String {
        self.read(GATEWAY_LOG)
    }

    fn read(&self, relative: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(relative)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("gateway log:\n{}", self.log());
        } else {
            // A panic in a background task may show nowhere else.
            assert_omits(&self.log(), &["panicked"]);
        }
    }
}

#[derive(Debug)]
pub struct Output {
    code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        parse(&self.stdout)
    }
}
