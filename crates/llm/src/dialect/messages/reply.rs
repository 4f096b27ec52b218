//! The rounds of a reply as one message, with its blocks numbered through.

use toolscout_json::{Object, ObjectWriter, Raw, array, quote};

use super::read::plain_kind;
use super::write::{call_block, result_block};
use crate::dialect::merged::Merged;
use crate::dialect::{
    Arrival, Ending, Reply, Tally, event, members, parse_reply, string, valid_arguments,
};
use crate::request::replaced;
use crate::{Dialect, Failure, Kind, Part, Request};

const CUT_OFF: [&str; 3] = ["max_tokens", "model_context_window_exceeded", "refusal"];

#[derive(Default)]
pub(super) struct Joined {
    is_streamed: bool,
    model: String,
    /// The first round's message, without its content.
    head: Option<String>,
    /// The last round's `message_delta`.
    ending: String,
    has_ended: bool,
    open: Vec<Open>,
    shown: usize,
    events: String,
    content: Vec<String>,
    tally: Tally,
}

/// A block that is still coming.
struct Open {
    index: Option<u64>,
    /// Its index for the client, unless it is held back until it is whole.
    shown_at: Option<usize>,
    start: String,
    deltas: Merged,
}

impl Joined {
    pub fn new(request: &Request<'_>) -> Self {
        Self {
            is_streamed: request.is_streamed(),
            model: string(&request.body, "model"),
            ..Self::default()
        }
    }

    fn emit(&mut self, kind: &str, write: impl FnOnce(ObjectWriter) -> ObjectWriter) {
        self.events += &event(kind, &write(ObjectWriter::new().string("type", kind)).finish());
    }

    /// Results that have waited for this reply are shown before its first round starts.
    fn start(&mut self, message: &Object<'_>) {
        if self.head.is_none() {
            let head = replaced(message, &[("content", Some("[]")), ("stop_reason", Some("null"))]);
            let waiting = std::mem::take(&mut self.events);
            self.emit("message_start", |start| start.raw("message", &head));
            self.events += &waiting;
            self.head = Some(head);
        }
    }

    fn start_without_backend(&mut self) {
        let head = ObjectWriter::new()
            .string("id", &format!("msg_{}", toolscout_http::unguessable().unwrap_or_default()))
            .string("type", "message")
            .string("role", "assistant")
            .string("model", &self.model)
            .raw("usage", r#"{"input_tokens":0,"output_tokens":0}"#);
        self.start(&members(&head.finish()));
    }

    fn forward(&mut self, data: &Object<'_>, index: Option<usize>) {
        if let Some(index) = index {
            self.events += &event(
                &string(data, "type"),
                &replaced(data, &[("index", Some(&index.to_string()))]),
            );
        }
    }

    fn next_index(&mut self) -> usize {
        self.shown += 1;
        self.shown - 1
    }
}

impl Open {
    fn whole(self) -> Arrival {
        let (start, deltas) = (members(&self.start), self.deltas.json());
        let mut deltas = members(&deltas);
        let input = deltas
            .remove("partial_json")
            .and_then(Raw::as_str)
            .filter(|input| !input.trim().is_empty());
        let mut changes: Vec<_> =
            deltas.iter().map(|(key, value)| (key, Some(value.text()))).collect();
        changes.extend(input.as_deref().map(|input| ("input", Some(valid_arguments(input)))));
        let json = replaced(&start, &changes);
        let mut part = Part::read(plain_kind(&members(&json)), &json);
        if let Some((call, input)) = part.call_mut().zip(input) {
            call.arguments = input.into_owned();
        }
        Arrival { part, is_shown: self.shown_at.is_some() }
    }
}

impl Reply for Joined {
    fn read_event(
        &mut self,
        json: &str,
        passes: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Arrival>, Failure> {
        let data = parse_reply(json)?;
        let index = data.get("index").and_then(Raw::as_u64);
        let position = self.open.iter().position(|open| open.index == index);
        match (string(&data, "type").as_str(), position) {
            ("message_start", _) => {
                let message = data.object("message").unwrap_or_default();
                self.tally.note(message.given("usage"));
                self.start(&message);
            }
            ("content_block_start", _) => {
                self.start_without_backend();
                let block = data.object("content_block").unwrap_or_default();
                // A call must not overtake one that is held back.
                let is_live = block.str("type").as_deref() != Some("tool_use")
                    || passes(&string(&block, "name"))
                        && self.open.iter().all(|open| open.shown_at.is_some());
                let shown_at = (self.is_streamed && is_live).then(|| self.next_index());
                self.forward(&data, shown_at);
                let mut deltas = Merged::default();
                ["text", "thinking", "citations"]
                    .iter()
                    .filter_map(|key| Some((key, block.given(key)?)))
                    .for_each(|(key, value)| deltas.add(key, value));
                self.open.push(Open { index, shown_at, start: replaced(&block, &[]), deltas });
            }
            ("content_block_delta", Some(at)) => {
                let delta = data.object("delta").unwrap_or_default();
                self.open[at].deltas.add_all(&delta, &["type", "citation"]);
                if let Some(citation) = delta.given("citation") {
                    self.open[at].deltas.add("citations", Raw::trusted(&array([citation])));
                }
                self.forward(&data, self.open[at].shown_at);
            }
            ("content_block_stop", Some(at)) => {
                let open = self.open.remove(at);
                self.forward(&data, open.shown_at);
                return Ok(vec![open.whole()]);
            }
            ("content_block_delta", None) => {
                return Err(Failure::broken("it sent a delta for a block that it had not started"));
            }
            ("content_block_stop", None) => {}
            ("message_delta", _) => {
                self.tally.note(data.given("usage"));
                self.ending = json.to_owned();
            }
            ("message_stop", _) => self.has_ended = true,
            (other, _) => self.events += &event(other, json),
        }
        Ok(Vec::new())
    }

    fn read_whole(&mut self, body: &str) -> Result<Vec<Part>, Failure> {
        let message = parse_reply(body)?;
        let content =
            message.array("content").ok_or_else(|| Failure::broken("it sent no message"))?;
        self.tally.note(message.given("usage"));
        self.start(&message);
        let delta = ObjectWriter::new()
            .members(&message, &["id", "type", "role", "model", "content", "usage"]);
        self.ending = ObjectWriter::new().raw("delta", delta.finish()).finish();
        self.has_ended = true;
        Ok(content
            .into_iter()
            .map(|block| Part::read(plain_kind(&block.as_object().unwrap_or_default()), block))
            .collect())
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn end_round(&mut self) -> Result<(Vec<Arrival>, bool), Failure> {
        if !std::mem::take(&mut self.has_ended) {
            return Err(Failure::ended_early());
        }
        self.tally.close_round();
        let mut arrivals = Vec::new();
        for open in std::mem::take(&mut self.open) {
            open.shown_at.inspect(|index| {
                self.emit("content_block_stop", |stop| stop.raw("index", index.to_string()))
            });
            arrivals.push(open.whole());
        }
        let reason =
            string(&members(&self.ending).object("delta").unwrap_or_default(), "stop_reason");
        Ok((arrivals, CUT_OFF.contains(&reason.as_str())))
    }

    fn show(&mut self, part: &Part) {
        let whole = |input| match &part.kind {
            Kind::Call(call) => call_block(part, call, input),
            Kind::Outcome(outcome) => result_block(outcome),
            _ => part.json.clone(),
        };
        if !self.is_streamed {
            return self
                .content
                .push(whole(part.call().map_or("", |call| valid_arguments(&call.arguments))));
        }
        let block = whole("{}");
        let block = members(&block);
        let streamed: &[_] = match part.kind {
            Kind::Text(_) => &[("text_delta", "text")],
            Kind::Thinking => &[("thinking_delta", "thinking"), ("signature_delta", "signature")],
            _ => &[],
        };
        let mut deltas: Vec<_> = streamed
            .iter()
            .filter_map(|&(kind, key)| Some((kind, key, block.given(key)?.to_string())))
            .collect();
        let emptied: Vec<_> = deltas.iter().map(|&(_, key, _)| (key, Some("\"\""))).collect();
        deltas.extend(
            part.call().map(|call| ("input_json_delta", "partial_json", quote(&call.arguments))),
        );
        let index = self.next_index().to_string();
        self.emit("content_block_start", |start| {
            start.raw("index", &index).raw("content_block", replaced(&block, &emptied))
        });
        for (kind, key, value) in deltas {
            let delta = ObjectWriter::new().string("type", kind).raw(key, value).finish();
            self.emit("content_block_delta", |event| {
                event.raw("index", &index).raw("delta", delta)
            });
        }
        self.emit("content_block_stop", |stop| stop.raw("index", &index));
    }

    fn finish(&mut self, why: Ending, usage: Option<String>) -> String {
        self.start_without_backend();
        let ending = std::mem::take(&mut self.ending);
        let ending = members(&ending);
        let reason = match why {
            Ending::Paused => Some(("stop_reason", Some("\"pause_turn\""))),
            Ending::OutOfTokens => Some(("stop_reason", Some("\"max_tokens\""))),
            Ending::Finished | Ending::CutOff => None,
        };
        let delta = replaced(&ending.object("delta").unwrap_or_default(), reason.as_slice());
        let usage = usage.unwrap_or_else(|| r#"{"input_tokens":0,"output_tokens":0}"#.into());
        if self.is_streamed {
            self.emit("message_delta", |event| {
                event
                    .raw("delta", delta)
                    .raw("usage", usage)
                    .members(&ending, &["type", "delta", "usage"])
            });
            self.emit("message_stop", |stop| stop);
            return String::new();
        }
        let (content, delta) = (array(&self.content), members(&delta));
        let mut changes = vec![("content", Some(content.as_str())), ("usage", Some(&usage))];
        changes.extend(delta.iter().map(|(key, value)| (key, Some(value.text()))));
        replaced(&members(self.head.as_deref().unwrap_or_default()), &changes)
    }

    fn fail(&mut self, failure: &Failure) -> String {
        self.take_events() + &Dialect::Messages.error_event(failure)
    }

    fn take_events(&mut self) -> String {
        if self.is_streamed && self.head.is_some() {
            std::mem::take(&mut self.events)
        } else {
            String::new()
        }
    }

    fn tally(&self) -> &Tally {
        &self.tally
    }
}
