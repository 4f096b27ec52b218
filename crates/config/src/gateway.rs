use std::path::{Path, PathBuf};

/// If this command line starts a toolscout gateway, the config files that it names.
pub fn gateway_configs(words: &[&str]) -> Option<Vec<PathBuf>> {
    let is_ours = |word: &&str| Path::new(word).file_stem().is_some_and(|it| it == "toolscout");
    let flags = &words[words.iter().position(is_ours)?..];
    let named = flags.windows(2).filter_map(|pair| match pair {
        ["--config" | "-c", file] => Some(*file),
        pair => pair[1].strip_prefix("--config="),
    });
    flags.contains(&"serve").then(|| named.map(PathBuf::from).collect())
}
