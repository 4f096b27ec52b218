//! A command run by a person: under util-linux's `script`, which gives it a terminal.

use std::fs::File;
use std::process::Command;

use super::*;

impl Sandbox {
    /// Returns whether it succeeded, and all that the terminal showed.
    pub fn run_in_terminal(&self, args: &[&str], typed: &str) -> (bool, String) {
        let plain = self.command(args);
        let words = [plain.get_program()].into_iter().chain(plain.get_args());
        let line: Vec<_> = words.map(|word| format!("'{}'", word.to_str().unwrap())).collect();
        let mut script = Command::new("/usr/bin/script");
        script
            .args(["-qec", &line.join(" "), "/dev/null"])
            .current_dir(self.path("work"))
            .env_clear();
        script.envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
        let output =
            script.stdin(File::open(self.write("typed", typed)).unwrap()).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
