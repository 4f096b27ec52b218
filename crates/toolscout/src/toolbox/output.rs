use serde_json::Value;
use toolscout_engine::CallResult;
use toolscout_json::Object;

use crate::Error;

/// What a tool gave: an MCP `tools/call` result, exactly as it came.
///
/// ```
/// use toolscout::Output;
///
/// assert_eq!(Output::from("done").text(), "done");
/// assert_eq!(Output::from(serde_json::json!({"sum": 3})).text(), r#"{"sum":3}"#);
/// assert!(Output::error("no such order").is_error());
///
/// let image = r#"{"content":[{"type":"image","mimeType":"image/png","data":"iVBORw0K"}]}"#;
/// assert_eq!(Output::from_json(image)?.json(), image);
/// # Ok::<(), toolscout::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub(crate) json: String,
}

impl Output {
    /// A failure that the model is to read.
    pub fn error(text: impl AsRef<str>) -> Self {
        Self { json: CallResult::text(text.as_ref(), true).json }
    }

    /// A whole result, for images, resources or `structuredContent`.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        let has_content = Object::parse(json).is_ok_and(|result| result.array("content").is_some());
        match has_content {
            true => Ok(Self { json: json.trim().to_owned() }),
            false => Err(Error::Call(r#"a result is a JSON object with a "content" array"#.into())),
        }
    }

    /// Its text blocks, with line breaks between them.
    pub fn text(&self) -> String {
        let blocks = self.members().array("content").unwrap_or_default();
        let texts = blocks.into_iter().filter_map(|block| block.as_object()?.str("text"));
        texts.collect::<Vec<_>>().join("\n")
    }

    /// Whether the tool reports a failure.
    pub fn is_error(&self) -> bool {
        self.members().bool("isError") == Some(true)
    }

    /// The whole result.
    pub fn json(&self) -> &str {
        &self.json
    }

    fn members(&self) -> Object<'_> {
        Object::parse(&self.json).unwrap_or_default()
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        Self { json: CallResult::text(text, false).json }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        value.to_string().into()
    }
}
