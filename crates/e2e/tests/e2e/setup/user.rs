//! A user with two servers, `notes` and `weather`, and the clients' files that name them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use toolscout_config::ConfigFile;

use crate::harness::*;

pub const CLAUDE: &str = "home/.claude.json";
pub const CLAUDE_SETTINGS: &str = "home/.claude/settings.json";
pub const CODEX: &str = "home/.codex/config.toml";
pub const GEMINI: &str = "home/.gemini/settings.json";
pub const OPENCODE: &str = "home/.config/opencode/opencode.jsonc";
pub const SECRET: &str = "a-key-in-the-clear";

pub struct User {
    pub sandbox: Sandbox,
    pub notes: Fixture,
    pub weather: Fixture,
}

impl User {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.env("PATH", std::env::var("PATH").unwrap());
        sandbox.env("TOKEN", "from-the-shell");
        let notes = Fixture::new(sandbox.path("notes"), &notebook());
        let weather = Fixture::new(sandbox.path("weather"), &forecaster());
        Self { sandbox, notes, weather }
    }

    /// With both servers in Claude Code's user scope.
    pub fn of_claude_code() -> Self {
        let user = Self::new();
        user.write(CLAUDE, r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}}}"#);
        user
    }

    /// `NOTES` and `WEATHER` stand for the keys that start a server, and `WORK` for the project.
    pub fn write(&self, relative: &str, text: &str) {
        let mut text = text.replace("WORK", self.sandbox.path("work").to_str().unwrap());
        for (word, fixture) in [("NOTES", &self.notes), ("WEATHER", &self.weather)] {
            let (command, folder) = (json!(FIXTURE), json!(fixture.folder.0));
            let keys = match relative {
                _ if relative.ends_with(".toml") => {
                    format!("command = {command}\nargs = [{folder}]")
                }
                _ if relative.contains("opencode") => {
                    format!(r#""type": "local", "command": [{command}, {folder}]"#)
                }
                _ => format!(r#""command": {command}, "args": [{folder}]"#),
            };
            text = text.replace(word, &keys);
        }
        fs::create_dir_all(self.sandbox.path(relative).parent().unwrap()).unwrap();
        self.sandbox.write(relative, text);
    }

    pub fn open(&self, relative: &str) -> ConfigFile {
        ConfigFile::open(&self.sandbox.path(relative)).unwrap()
    }

    /// Every file of the user's and of the project, with its bytes.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        let files = ["home", "work"].iter().flat_map(|folder| self.sandbox.files_under(folder));
        let read = |file: PathBuf| {
            (file.clone(), String::from_utf8_lossy(&fs::read(file).unwrap()).into())
        };
        files.map(read).collect()
    }

    #[track_caller]
    pub fn setup(&self, flags: &[&str]) -> Value {
        self.sandbox.run(&[&["setup", "--yes", "--json"], flags].concat()).expect_code(0).json()
    }

    /// Runs `setup`, and returns why servers stay. Of two with one name, it tells of the first.
    #[track_caller]
    pub fn stays(&self, flags: &[&str]) -> BTreeMap<String, String> {
        let report = self.setup(flags);
        let places = report["places"].as_array().unwrap().iter().rev();
        let rows = places.flat_map(|place| place["servers"].as_array().unwrap());
        rows.filter_map(|row| Some((row["name"].as_str()?.into(), row["reason"].as_str()?.into())))
            .collect()
    }

    /// Starts the gateway over the profile that a client's entry names.
    pub fn connect(&self, entry: &Value) -> Client {
        let words = entry["args"].as_array().or(entry["command"].as_array()).unwrap();
        let mut client =
            self.sandbox.serve(Era::Legacy, &["--config", words.last().unwrap().as_str().unwrap()]);
        client.open();
        client
    }

    pub fn git(&self, arguments: &[&str]) {
        let mut git = std::process::Command::new("git");
        git.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        assert!(
            git.current_dir(self.sandbox.path("work"))
                .args(arguments)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}
