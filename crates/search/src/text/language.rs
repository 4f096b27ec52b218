//! Tells a query in the catalog's language from one in another.

use whatlang::{Lang, Script};

use crate::Catalog;

/// Enough descriptions to know a catalog by, however large it is.
const SAMPLE_SIZE: usize = 48;

/// A script is at home in a catalog that uses it for at least one description in this many.
const MIN_SCRIPT_SHARE: usize = 8;

#[derive(Debug)]
pub(crate) struct CatalogLanguage {
    language: Lang,
    scripts: Vec<Script>,
}

impl CatalogLanguage {
    pub fn of(catalog: &Catalog) -> Option<Self> {
        let entries = catalog.entries();
        let sample: Vec<_> = entries
            .iter()
            .step_by(entries.len().div_ceil(SAMPLE_SIZE).max(1))
            .map(|entry| super::tidy::cut(entry.tool().description(), 120))
            .collect();
        let used: Vec<_> = sample.iter().filter_map(|text| script(text)).collect();
        let is_common = |script: &Script| {
            used.iter().filter(|&other| other == script).count() * MIN_SCRIPT_SHARE >= used.len()
        };
        // Too little Latin text to tell by is English, as most tool descriptions are.
        let language = match whatlang::detect(&sample.join("\n")) {
            Some(info) if info.is_reliable() || info.script() != Script::Latin => info.lang(),
            _ if entries.is_empty() => return None,
            _ => Lang::Eng,
        };
        let mut scripts: Vec<_> = used.iter().copied().filter(is_common).collect();
        if scripts.is_empty() {
            scripts.push(Script::Latin);
        }
        Some(Self { language, scripts })
    }

    pub fn name(&self) -> &'static str {
        match self.language {
            Lang::Cmn => "Chinese",
            other => other.eng_name(),
        }
    }

    /// `mostly_unknown` says that the catalog never uses most of the query's words.
    pub fn differs_from(&self, query: &str, mostly_unknown: bool) -> bool {
        let Some(script) = script(query) else { return false };
        if !self.scripts.contains(&script) {
            // Tool names are Latin in every catalog.
            return script != Script::Latin || mostly_unknown;
        }
        mostly_unknown
            && whatlang::detect(query)
                .is_some_and(|info| info.lang() != self.language && info.confidence() > 0.5)
    }
}

/// The script of `text`. Latin product names stand in sentences of every script, so they yield.
fn script(text: &str) -> Option<Script> {
    let foreign: String = text.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).collect();
    let is_mostly_foreign =
        foreign.len() * 2 >= text.bytes().filter(u8::is_ascii_alphabetic).count();
    let script = whatlang::detect_script(&foreign).filter(|_| is_mostly_foreign);
    match script
        .or_else(|| text.contains(|c: char| c.is_ascii_alphabetic()).then_some(Script::Latin))?
    {
        Script::Katakana => Some(Script::Hiragana),
        // Japanese is told from Chinese by its kana, however few.
        Script::Mandarin if foreign.contains(|c| matches!(c, 'ぁ'..='ヿ')) => {
            Some(Script::Hiragana)
        }
        other => Some(other),
    }
}
