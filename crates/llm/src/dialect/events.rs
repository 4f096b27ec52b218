//! What every stream of events has, whoever makes its content.

use memchr::memmem;

use super::{Dialect, members, responses, string};
use crate::Failure;

/// An event that ends a stream has one of these, and few others do.
const HINTS: [&str; 6] =
    ["_stop", ".completed", ".incomplete", ".failed", "error", "finish_reason"];

impl Dialect {
    /// The event that ends a stream in `failure`.
    pub fn error_event(self, failure: &Failure) -> String {
        match self {
            Self::Messages => event("error", &self.error_body(failure)),
            Self::Responses => event("error", &responses::error_data(failure).finish()),
            Self::Chat => event("", &self.error_body(failure)),
        }
    }

    /// What keeps a silent stream open.
    pub fn ping(self) -> &'static str {
        match self {
            Self::Messages => "event: ping\ndata: {\"type\":\"ping\"}\n\n",
            _ => ": ping\n\n",
        }
    }

    /// Whether a stream that stops after `events` has stopped on purpose.
    pub fn ends_stream(self, events: &[u8]) -> bool {
        let lines = events.split(|&byte| byte == b'\n');
        let mut all_data = lines.filter_map(|line| Some(line.strip_prefix(b"data:")?.trim_ascii()));
        all_data.any(|data| {
            let may_end = HINTS.iter().any(|hint| memmem::find(data, hint.as_bytes()).is_some());
            data == b"[DONE]"
                || may_end && str::from_utf8(data).is_ok_and(|data| self.is_last(data))
        })
    }

    fn is_last(self, data: &str) -> bool {
        let data = members(data);
        let has_finished = || {
            let mut choices =
                data.array("choices").into_iter().flatten().filter_map(|choice| choice.as_object());
            choices.any(|choice| !string(&choice, "finish_reason").is_empty())
        };
        match (self, string(&data, "type").as_str()) {
            (_, "error") | (Self::Messages, "message_stop") => true,
            (Self::Responses, "response.completed" | "response.incomplete" | "response.failed") => {
                true
            }
            _ => data.given("error").is_some() || self == Self::Chat && has_finished(),
        }
    }
}

/// One server-sent event. Line breaks in JSON are white space, and would end its data.
pub(super) fn event(name: &str, data: &str) -> String {
    let one_line = |text: &str| text.replace(['\n', '\r'], " ");
    match name {
        "" => format!("data: {}\n\n", one_line(data)),
        name => format!("event: {}\ndata: {}\n\n", one_line(name), one_line(data)),
    }
}
