//! What a person sees of a query: the steps on standard error, the answer on standard output.

use std::io::{self, Write};

use anstyle::Style;
use toolscout::{Answer, Message};
use toolscout_search::tidy;

use crate::output::{complain, counted, grouped, print_text};
use crate::style::{ACCENT, BAD, DOUBTFUL, FAINT, Text, paint};

const DETAIL_CHARS: usize = 300;

pub struct Transcript {
    /// Whether all that the model says is shown as it comes. A pipe gets the answer alone.
    is_live: bool,
    /// Whether the text of this reply has been shown in pieces.
    has_pieces: bool,
}

impl Transcript {
    pub fn new(is_live: bool) -> Self {
        Self { is_live, has_pieces: false }
    }

    pub fn show(&mut self, message: Message) -> io::Result<()> {
        if let Message::TextDelta(text) = message {
            self.has_pieces = true;
            let mut stdout = io::stdout();
            return write!(stdout, "{}", tidy::visible(&text)).and_then(|()| stdout.flush());
        }
        let was_shown = self.has_pieces;
        self.end_line();
        match message {
            Message::Init { outages, .. } => {
                for (server, error) in
                    outages.iter().filter_map(|it| Some((&it.server, it.error.as_ref()?)))
                {
                    step(BAD, "down", &format!("{server}: {error}"));
                }
            }
            Message::Text(text) if self.is_live && !was_shown => print_text(text)?,
            Message::Search { query, loaded, .. } => {
                step(ACCENT, "search", &query);
                step(
                    FAINT,
                    "found",
                    &if loaded.is_empty() { "nothing to load".into() } else { loaded.join(", ") },
                );
            }
            Message::ToolCall { name, arguments, .. } => {
                step(ACCENT, "call", &format!("{name} {arguments}"))
            }
            Message::ToolResult { output, .. } if output.is_error() => {
                step(BAD, "failed", &output.text())
            }
            Message::ToolResult { output, .. } => step(FAINT, "result", &output.text()),
            Message::Compacted { tokens_before, .. } => {
                step(
                    DOUBTFUL,
                    "summary",
                    &format!("of a context of {}", counted(tokens_before, "token")),
                );
            }
            Message::Retry { delay, reason, .. } => {
                step(DOUBTFUL, "retry", &format!("in {delay:.1?}: {reason}"))
            }
            Message::Answer(answer) => self.finish(&answer)?,
            _ => {}
        }
        Ok(())
    }

    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.has_pieces) {
            writeln!(io::stdout()).ok();
        }
    }

    fn finish(&self, answer: &Answer) -> io::Result<()> {
        if !self.is_live {
            print_text(&answer.text)?;
        }
        let [read, written] =
            [answer.usage.input_tokens, answer.usage.output_tokens].map(|it| grouped(it as usize));
        step(
            FAINT,
            "tokens",
            &format!("{read} in, {written} out, over {}", counted(answer.turns, "turn")),
        );
        Ok(())
    }
}

/// One line, so that no text of a model's or a server's can pass for a step or a question of ours.
fn step(style: Style, label: &str, detail: &str) {
    let shown = tidy::cut(detail, DETAIL_CHARS);
    let more = if shown.len() < detail.len() { "…" } else { "" };
    complain(paint(style, format!("{label:>7} ")) + Text::from(tidy::one_line(shown)) + more);
}
