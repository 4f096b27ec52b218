//! Any text is read as a config, or refused with a place in it and a fix.

#![no_main]

use toolscout_config::{Config, Environment, Error};

const SECRET: &str = "Zq8-fake-Xw3-token";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let environment = Environment::from_iter([("TOKEN", SECRET), ("EMPTY", "")]);
    match Config::parse(&[("mcp.json".into(), text.into())], &environment) {
        Ok(config) => {
            for server in &config.servers {
                for secret in server.secrets.values() {
                    std::hint::black_box(server.secrets.redact(secret));
                }
            }
        }
        Err(Error::Invalid { line, column, problem, fix, .. }) => {
            let line = text.split('\n').nth(line - 1).expect("a line of the file");
            assert!(column <= line.chars().count() + 1 && !fix.is_empty());
            assert!(text.contains(SECRET) || !(problem + &fix).contains(SECRET));
        }
        Err(other) => panic!("an error with no place: {other}"),
    }
});
