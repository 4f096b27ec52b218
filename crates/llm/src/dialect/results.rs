//! An MCP tool's result as a model API takes it.

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Dialect, members, string};
use crate::Outcome;

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

impl Dialect {
    /// The `tools/call` result `json` as the outcome of the call `id`.
    pub fn outcome(self, id: &str, json: &str) -> Outcome {
        let result = members(json);
        let mut outcome =
            Outcome { is_error: result.bool("isError") == Some(true), ..Outcome::new(id, "") };
        let content = result.array("content").unwrap_or_default();
        let structured = result.given("structuredContent").filter(|_| content.is_empty());
        let mut texts = Vec::from_iter(structured.map(Raw::compact));
        for block in content {
            match block.as_object().and_then(|block| self.image(&block)) {
                Some(image) => {
                    outcome.blocks.extend(
                        texts
                            .drain(..)
                            .filter(|text| !text.is_empty())
                            .map(|text| self.text_block(&text)),
                    );
                    outcome.blocks.push(image);
                }
                None => texts.push(as_text(block)),
            }
        }
        Outcome { text: texts.join("\n"), ..outcome }
    }

    pub(super) fn text_block(self, text: &str) -> String {
        let kind = if self == Self::Responses { "input_text" } else { "text" };
        ObjectWriter::new().string("type", kind).string("text", text).finish()
    }

    /// The content of `outcome`: a string, or an array if it has more than text.
    pub(super) fn content(self, outcome: &Outcome) -> String {
        match outcome.blocks.is_empty() {
            true => toolscout_json::quote(&outcome.text),
            false => toolscout_json::array(self.blocks(outcome)),
        }
    }

    pub(crate) fn blocks(self, outcome: &Outcome) -> impl Iterator<Item = String> {
        let text = (!outcome.text.is_empty()).then(|| self.text_block(&outcome.text));
        outcome.blocks.iter().cloned().chain(text)
    }

    fn image(self, block: &Object<'_>) -> Option<String> {
        let (kind, data) = (block.str("mimeType")?, block.str("data")?);
        let image = match self {
            _ if !IMAGE_TYPES.contains(&&*kind) => return None,
            Self::Messages => {
                let source = ObjectWriter::new()
                    .string("type", "base64")
                    .string("media_type", &kind)
                    .string("data", &data);
                ObjectWriter::new().string("type", "image").raw("source", source.finish())
            }
            Self::Responses => ObjectWriter::new()
                .string("type", "input_image")
                .string("image_url", &format!("data:{kind};base64,{data}")),
            Self::Chat => return None,
        };
        Some(image.finish())
    }
}

fn as_text(block: Raw<'_>) -> String {
    let outer = block.as_object().unwrap_or_default();
    let inner = outer.object("resource").unwrap_or_else(|| outer.clone());
    match outer.str("type").as_deref() {
        Some("text") => string(&outer, "text"),
        _ if inner.get("data").or(inner.get("blob")).is_some() => {
            format!(
                "(The result has a file of type {:?}, which this API cannot show.)",
                string(&inner, "mimeType")
            )
        }
        _ => block.compact(),
    }
}
