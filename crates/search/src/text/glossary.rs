//! What any developer knows of English: common abbreviations, and words that stand for each other.
//! Nothing here is about one product.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::stem;

static ABBREVIATIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("abbreviations.txt").lines().filter_map(|line| line.split_once(": ")).collect()
});

/// A group a line. The first three are the verbs that create, delete and change.
const SYNONYMS: &str = include_str!("synonyms.txt");

/// Each group's stems, and the groups that each stem is in.
struct Groups {
    stems: Vec<Vec<String>>,
    by_stem: HashMap<String, Vec<usize>>,
}

static GROUPS: LazyLock<Groups> = LazyLock::new(|| {
    let group = |line: &str| line.split(' ').map(|word| stem(word).into_owned()).collect();
    let stems: Vec<Vec<_>> = SYNONYMS.lines().map(group).collect();
    let mut by_stem = HashMap::<_, Vec<_>>::default();
    for (number, group) in stems.iter().enumerate() {
        group.iter().for_each(|stem| by_stem.entry(stem.clone()).or_default().push(number));
    }
    Groups { stems, by_stem }
});

/// What a folded word, or its singular, is short for.
pub(crate) fn expansion(word: &str) -> Option<&'static str> {
    ABBREVIATIONS.get(word).or_else(|| ABBREVIATIONS.get(word.strip_suffix('s')?)).copied()
}

fn groups(stem: &str) -> impl Iterator<Item = usize> {
    GROUPS.by_stem.get(stem).into_iter().flatten().copied()
}

pub(crate) fn is_listed(stem: &str) -> bool {
    groups(stem).next().is_some()
}

/// The stems that can stand for `stem`.
pub(crate) fn synonyms(stem: &str) -> impl Iterator<Item = &'static str> {
    let all = groups(stem).flat_map(|group| &GROUPS.stems[group]);
    all.map(String::as_str).filter(move |&other| other != stem)
}

/// Whether `stem` is a verb for creating, deleting or changing.
pub(crate) fn writes(stem: &str) -> bool {
    groups(stem).any(|group| group < 3)
}

pub(crate) fn deletes(stem: &str) -> bool {
    groups(stem).any(|group| group == 1)
}

/// The kind of argument value that a word is, which is how tools speak of it.
pub(crate) fn kind_of_value(word: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const EXTENSIONS: &[&str] = &[
        "csv", "doc", "docx", "html", "jpeg", "jpg", "js", "json", "log", "md", "pdf", "png", "py",
        "toml", "ts", "txt", "xls", "xlsx", "xml", "yaml", "yml", "zip",
    ];
    let word = word.trim_matches(|c| "\"'`(),;:?!".contains(c)).trim_end_matches('.');
    if word.contains("://") || word.starts_with("www.") {
        Some("url")
    } else if word
        .split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
    {
        Some("email")
    } else if word.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.contains(&end)) {
        Some("file")
    } else {
        let is_rooted = word.trim_start_matches(['~', '.']).starts_with('/');
        (is_rooted && word.len() > 2).then_some("path")
    }
}
