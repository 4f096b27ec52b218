//! Names a turn by all that led to it. It reads only what clients echo faithfully: they move cache
//! breakpoints, swap strings for blocks, trim the model's text and drop its thinking.

use blake3::{Hash, Hasher};
use toolscout_json::Raw;

use crate::{Kind, Message, Part, Request};

/// The members that hold what was said or shown, in any dialect.
const CONTENT: [&str; 10] = [
    "content",
    "text",
    "output",
    "source",
    "data",
    "url",
    "image_url",
    "file",
    "file_id",
    "file_data",
];

/// Opens a block of Claude Code's system prompt that may differ in every request.
const BILLING_LINE: &str = "\"x-anthropic-billing-header";

#[derive(Clone)]
pub(crate) struct Trail(Hasher);

impl Trail {
    pub fn new(request: &Request<'_>, seed: &[&[u8]]) -> Self {
        let mut trail = Self(Hasher::new());
        for piece in seed {
            trail.0.update(&piece.len().to_le_bytes()).update(piece);
        }
        let prompts =
            ["system", "instructions"].into_iter().filter_map(|key| request.body.given(key));
        prompts.for_each(|prompt| trail.pass_content(prompt));
        trail
    }

    fn pass_content(&mut self, value: Raw<'_>) {
        if let Some(members) = value.as_object() {
            CONTENT
                .iter()
                .filter_map(|key| members.get(key))
                .for_each(|inner| self.pass_content(inner));
        } else if let Some(items) = value.as_array() {
            items.into_iter().for_each(|item| self.pass_content(item));
        } else if value.is_string() && !value.text().starts_with(BILLING_LINE) {
            // Where one block ends and the next begins is among the things that clients change.
            let mut text = value.text()[1..value.text().len() - 1].trim();
            while let Some(shorter) = text.strip_suffix("\\n") {
                text = shorter;
            }
            self.0.update(text.as_bytes());
        }
    }

    pub fn pass_client(&mut self, message: &Message) {
        if let Some(source) = &message.source {
            return self.pass_content(Raw::trusted(source));
        }
        for part in &message.parts {
            if let Kind::Text(text) | Kind::Outcome(crate::Outcome { text, .. }) = &part.kind {
                self.0.update(text.as_bytes());
            }
        }
    }

    /// Passes a turn of the model's, in the client's form, and gives its name.
    pub fn pass_model<'a>(&mut self, parts: impl Iterator<Item = &'a Part>) -> Hash {
        let (mut said, mut calls) = (vec![0], Vec::new());
        for part in parts {
            match &part.kind {
                Kind::Text(text) => {
                    said.extend(text.bytes().filter(|byte| !byte.is_ascii_whitespace()))
                }
                Kind::Call(call) => {
                    // Clients may leave out the id of a call that is not theirs to answer.
                    let id = if call.style.is_served() { "" } else { &call.id };
                    let name = if call.style.is_search() { "" } else { &call.tool.name };
                    calls.extend(["", id, &call.tool.group, name].join("\0").bytes());
                }
                _ => {}
            }
        }
        self.0.update(&said).update(&calls).update(&[0]).finalize()
    }
}
