//! The English model, kept between runs with the vectors that take minutes to make.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::ranking::evaluator::{Evaluator, kept_models};
use crate::sandbox::Sandbox;

pub const ENGLISH: &str = "english";
const OWN_MODELS: &str = "toolscout/cache/models";

pub fn fetch() -> Result<()> {
    Evaluator::built()?.pull(ENGLISH)
}

/// The model's files, as the hub has them.
pub fn downloaded() -> Result<PathBuf> {
    let snapshots =
        kept_models().join("hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots");
    Ok(fs::read_dir(snapshots)?.next().context("the model is not downloaded")??.path())
}

pub fn share_with_vectors(sandbox: &Sandbox) -> Result<()> {
    fs::create_dir_all(sandbox.path("toolscout/cache"))?;
    Ok(symlink(kept_models().join(OWN_MODELS), sandbox.path(OWN_MODELS))?)
}

/// Leaves `sandbox` with the prepared weights alone, so that every text has to be encoded.
pub fn share_without_vectors(sandbox: &Sandbox) -> Result<()> {
    let folder = sandbox.path(OWN_MODELS);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder)?;
    for file in fs::read_dir(kept_models().join(OWN_MODELS))? {
        let file = file?;
        if file.path().extension().is_some_and(|kind| kind == "safetensors") {
            symlink(file.path(), folder.join(file.file_name()))?;
        }
    }
    Ok(())
}

pub fn vector_bytes(sandbox: &Sandbox) -> Result<u64> {
    let files = fs::read_dir(sandbox.path(OWN_MODELS))?.flatten();
    let vectors = files.filter(|file| file.path().extension().is_some_and(|it| it == "vectors"));
    vectors.map(|file| Ok(file.metadata()?.len())).sum()
}
