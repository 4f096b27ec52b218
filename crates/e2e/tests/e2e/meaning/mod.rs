//! Search by meaning, with a tiny random model: when it is in force, not how good it is.

mod callers;
mod damage;
mod downloads;
mod hub;
mod searches;

use std::path::PathBuf;

use crate::harness::*;

const WEIGHTS: &str = "model.safetensors";
const HUB_MODEL: &str = "example/tiny";

/// No tool has this word. A random model finds all texts alike, so only it gives hits for it.
const STRANGE_WORD: &str = "zebra";

fn with_folder_model(script: Script) -> (Sandbox, Fixture) {
    let (mut sandbox, notes) = Sandbox::with_notes(script);
    TinyBert::new(1).save(&sandbox.path("model")).unwrap();
    sandbox.setting("model", json!(sandbox.path("model")));
    (sandbox, notes)
}

fn with_hub_model(name: &str) -> (Sandbox, hub::Hub) {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.setting("model", json!(name));
    let hub = hub::Hub::serving(&mut sandbox);
    (sandbox, hub)
}

/// Checks that a search of the notebook works, and how it ranks.
#[track_caller]
fn assert_search_is(sandbox: &Sandbox, ranking: &str) -> Output {
    let output = sandbox.run(&["search", "--explain", "--json", "add a note"]).expect_code(0);
    assert_eq!(output.json()["explain"]["ranking"], ranking, "{output:#?}");
    assert_eq!(output.json()["hits"][0]["name"], "notes__add", "{output:#?}");
    output
}

#[track_caller]
fn status(sandbox: &Sandbox) -> Value {
    sandbox.run(&["status", "--json"]).expect_code(0).json()["search"].take()
}

#[track_caller]
fn is_hybrid(client: &mut Client) -> bool {
    client.search(STRANGE_WORD).text.contains("notes__")
}

/// The one file under `folder` whose name ends so.
#[track_caller]
fn only_file(sandbox: &Sandbox, folder: &str, ending: &str) -> PathBuf {
    let mut files = sandbox.files_under(folder);
    files.retain(|path| path.to_str().unwrap().ends_with(ending));
    assert_eq!(files.len(), 1, "{files:?}");
    files.remove(0)
}

#[track_caller]
fn vector_cache(sandbox: &Sandbox) -> PathBuf {
    only_file(sandbox, "toolscout/cache/models", ".vectors")
}
