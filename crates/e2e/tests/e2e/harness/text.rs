//! Assertions on the facts in a text, whatever its sentences.

#[track_caller]
pub fn assert_mentions(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(mentions(text, fact), "no {fact:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_mentions_any(text: &str, wordings: &[&str]) {
    let found = wordings.iter().any(|wording| mentions(text, wording));
    assert!(found, "none of {wordings:?} in:\n{text}");
}

#[track_caller]
pub fn assert_omits(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(!mentions(text, fact), "unexpected {fact:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_verbatim(text: &str, part: &str) {
    assert!(text.contains(part), "{part}\nis not byte for byte in\n{text}");
}

fn mentions(text: &str, fact: &str) -> bool {
    text.to_lowercase().contains(&fact.to_lowercase())
}
