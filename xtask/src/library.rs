//! Uses the library as a crate outside the workspace does.

use std::fs;

use anyhow::{Result, ensure};

use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::{cargo, root, run_step, target_dir};

const MAX_EXAMPLE_LINES: usize = 39;

/// How the names of the crates for a runtime, for HTTP and for inference begin.
#[rustfmt::skip]
const HEAVY: [&str; 12] = [
    "tokio", "mio", "futures", "http", "hyper", "reqwest", "axum", "rustls", "rten", "tokenizers",
    "safetensors", "toolscout-encoder",
];

/// Each level's example, built with that level's feature alone if it is among `levels`.
pub fn run(levels: &[String]) -> Result<()> {
    let (folder, library) = (Sandbox::new()?, root().join("crates/toolscout"));
    for level in ["index", "toolbox", "agent"] {
        let example = fs::read_to_string(library.join(format!("examples/{level}.rs")))?;
        ensure!(example.lines().count() <= MAX_EXAMPLE_LINES, "the example {level} is too long");
        folder.write(&format!("outside/src/bin/{level}.rs"), example)?;
    }
    let manifest = folder.write("outside/Cargo.toml", manifest(&library.to_string_lossy()))?;
    fs::copy(root().join("Cargo.lock"), folder.path("outside/Cargo.lock"))?;
    let outside = |arguments: &[&str]| {
        let mut cargo = cargo();
        cargo.args(arguments).arg("--manifest-path").arg(&manifest);
        cargo.env("CARGO_TARGET_DIR", target_dir());
        cargo
    };

    let heavy_crates = |features: &str| {
        let tree = output_of(&mut outside(&["tree", "--prefix", "none", "--features", features]))?;
        let heavy = tree.lines().filter(|line| HEAVY.iter().any(|name| line.starts_with(name)));
        anyhow::Ok(heavy.collect::<Vec<_>>().join("\n"))
    };
    ensure!(!heavy_crates("agent")?.is_empty(), "the check of dependencies sees none");
    let heavy = heavy_crates("")?;
    ensure!(heavy.is_empty(), "the index alone depends on:\n{heavy}");
    run_step(&mut outside(&["build", "--quiet", "--bin", "index"]))?;
    let mut index = folder.command(target_dir().join("debug/index"));
    let found = output_of(index.arg("give the money back"))?;
    ensure!(
        found.lines().next().is_some_and(|it| it.ends_with("issue_refund")),
        "it found {found}"
    );
    println!("ok  index: searched, with no runtime, HTTP or inference crate");

    for level in levels {
        run_step(&mut outside(&["check", "--quiet", "--bin", level, "--features", level]))?;
        println!("ok  {level}: its example compiles");
    }
    Ok(())
}

/// The profile is the workspace's, so that what has been built there is not built again.
fn manifest(library: &str) -> String {
    format!(
        r#"package = {{ name = "outside", edition = "2024" }}
profile.dev.debug = "line-tables-only"

[workspace]

[features]
toolbox = ["toolscout/toolbox", "dep:schemars", "dep:serde", "dep:tokio"]
agent = ["toolscout/agent", "toolbox"]

[dependencies]
schemars = {{ version = "1", optional = true }}
serde = {{ version = "1", optional = true, features = ["derive"] }}
serde_json = "1"
tokio = {{ version = "1", optional = true, features = ["macros", "rt"] }}
toolscout = {{ path = {library:?}, default-features = false }}
"#
    )
}
