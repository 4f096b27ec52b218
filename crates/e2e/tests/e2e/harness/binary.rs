//! The `toolscout` binary under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

pub fn path() -> &'static Path {
    static BINARY: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
        env::var_os("TOOLSCOUT_E2E_BINARY").map_or_else(build, |path| Ok(path.into()))
    });
    BINARY.as_ref().unwrap_or_else(|error| panic!("toolscout does not build:\n{error}"))
}

/// Cargo does not build another package's binary for a test, so ask it to.
fn build() -> Result<PathBuf, String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    // `--workspace --examples` resolves features as `cargo test --workspace` does, with those of
    // dev-dependencies, so the libraries that it compiled are reused.
    cargo.args(["build", "--workspace", "--examples", "--bin", "toolscout"]);
    cargo.arg("--message-format=json-render-diagnostics");
    cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Build scripts that watch these would run again.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    let output = cargo.output().map_err(|error| error.to_string())?;
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == "toolscout")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
}
