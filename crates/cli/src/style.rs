//! Colour. It is written always, and taken out again on the way to a pipe or under `NO_COLOR`.

use std::fmt;
use std::ops::Add;

use anstyle::{AnsiColor, Style};
use clap::builder::Styles;
use toolscout_search::tidy;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub const HELP: Styles = Styles::styled()
    .header(GOOD.bold())
    .usage(GOOD.bold())
    .literal(ACCENT.bold())
    .placeholder(ACCENT);

/// Text for a terminal. Its only escape codes are ours: words lose theirs on the way in.
#[derive(Clone, Default)]
pub struct Text(String);

pub fn paint(style: Style, words: impl AsRef<str>) -> Text {
    Text(format!("{style}{}{style:#}", tidy::visible(words.as_ref())))
}

impl Text {
    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        parts.into_iter().reduce(|text, part| text + separator + part).unwrap_or_default()
    }

    pub fn with_codes(&self) -> &str {
        &self.0
    }

    /// For a layout that only moves the words and codes of other texts.
    pub fn laid_out(layout: String) -> Self {
        Self(layout)
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(words: T) -> Self {
        Self(tidy::visible(words.as_ref()))
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(self, more: T) -> Self {
        Self(self.0 + &more.into().0)
    }
}

/// The words without their colours.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.0).fmt(f)
    }
}
