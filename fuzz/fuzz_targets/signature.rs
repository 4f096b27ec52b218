//! Any JSON renders, in bounded space, with no line that could pass for another hit.

#![no_main]

use toolscout_json::Raw;
use toolscout_search::signature;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(schema) = Raw::parse(text) else { return };
    let rendered = signature(schema);
    assert!(rendered.starts_with("arguments") && rendered.ends_with('\n'), "{rendered}");
    assert!(rendered.len() <= 100 + 200 * text.len(), "{} bytes", rendered.len());
    assert!(!rendered.lines().any(|line| line.starts_with('#')), "{rendered}");
    assert!(!rendered.contains(|c: char| c < ' ' && c != '\n'), "{rendered:?}");
});
