use std::sync::LazyLock;

use foldhash::HashSet;

static ALL: LazyLock<HashSet<&str>> =
    LazyLock::new(|| [ENGLISH, RUSSIAN].concat().into_iter().collect());

/// Whether `word` is grammar that says nothing about a need. Words that can tell two tools apart
/// (`all`, `up`, `off`, `not`) are kept.
pub(crate) fn is_stop_word(word: &str) -> bool {
    ALL.contains(word)
}

#[rustfmt::skip]
const ENGLISH: &[&str] = &[
    "a", "about", "also", "am", "an", "and", "any", "are", "as", "at", "be", "because", "been",
    "being", "but", "by", "can", "could", "d", "did", "do", "does", "for", "from", "had", "has",
    "have", "he", "her", "here", "him", "his", "how", "i", "if", "in", "into", "is", "it", "its",
    "just", "like", "ll", "m", "me", "might", "mine", "my", "need", "of", "on", "or", "our",
    "please", "re", "s", "shall", "she", "should", "so", "some", "such", "t", "than", "that", "the",
    "their", "them", "then", "there", "these", "they", "this", "those", "to", "us", "ve", "very",
    "want", "was", "we", "were", "what", "when", "where", "whether", "which", "while", "who",
    "whose", "why", "will", "with", "would", "you", "your",
];

#[rustfmt::skip]
const RUSSIAN: &[&str] = &[
    "а", "бы", "в", "во", "для", "до", "его", "ее", "же", "за", "и", "из", "или", "их", "к", "как",
    "ли", "мне", "мой", "мы", "на", "но", "нужно", "о", "об", "он", "она", "они", "от", "по",
    "пожалуйста", "при", "с", "со", "то", "у", "что", "чтобы", "это", "я",
];
