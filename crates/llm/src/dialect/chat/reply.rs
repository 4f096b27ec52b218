//! The rounds of a reply as one completion. Calls are held until their round ends, since their
//! deltas may come in any order.

use toolscout_json::{Object, ObjectWriter, Raw, array, quote};

use super::messages::{joined_thoughts, model_parts, read_call, write_call, write_model};
use crate::dialect::merged::Merged;
use crate::dialect::{Arrival, Ending, Reply, Tally, event, members, parse_reply, string};
use crate::request::replaced;
use crate::{Dialect, Failure, Kind, Part, Request, Style};

/// What the text of one round and that of the next have between them.
const ROUND_BREAK: &str = r#"{"content":"\n\n"}"#;

/// The values of `finish_reason` for a reply that met a limit, and for one that the backend gave up.
const CUT_OFF: [&str; 4] = ["length", "model_length", "content_filter", "repetition"];
const GIVEN_UP: [&str; 4] = ["abort", "aborted", "error", "insufficient_system_resource"];

#[derive(Default)]
pub(super) struct Joined {
    is_streamed: bool,
    /// The first round's completion or chunk, without choices or usage.
    head: Option<String>,
    /// This round's last choice, without its message, and then the last round's.
    ending: Option<String>,
    last_ending: String,
    /// What stood beside `choices` when the last round ended.
    trailer: String,
    has_ended: bool,
    /// Whether the backend sends its usage in a chunk of its own.
    has_usage_chunk: bool,
    message: Merged,
    calls: Vec<(Option<u64>, Merged)>,
    has_role: bool,
    has_text: bool,
    needs_break: bool,
    shown_calls: usize,
    shown: Vec<Part>,
    events: String,
    tally: Tally,
}

impl Joined {
    pub fn new(request: &Request<'_>) -> Self {
        Self { is_streamed: request.is_streamed(), ..Self::default() }
    }

    fn note(&mut self, reply: &Object<'_>) {
        self.trailer = ObjectWriter::new().members(reply, &["choices", "usage"]).finish();
        if self.head.is_none() && reply.str("id").is_some_and(|id| !id.is_empty()) {
            self.head = Some(self.trailer.clone());
        }
        self.tally.note(reply.given("usage"));
    }

    /// What the backend last said beside its choices, under the first round's id.
    fn envelope(&self, choices: &str, usage: Option<&str>) -> String {
        let head = members(self.head.as_deref().unwrap_or_default());
        let object =
            if self.is_streamed { "\"chat.completion.chunk\"" } else { "\"chat.completion\"" };
        let own = ["id", "created"]
            .into_iter()
            .filter_map(|key| Some((key, Some(head.get(key)?.text()))));
        let changes: Vec<_> = own
            .chain([("object", Some(object)), ("choices", Some(choices)), ("usage", usage)])
            .collect();
        replaced(&members(&self.trailer), &changes)
    }

    fn emit(&mut self, choice: &Object<'_>, delta: &Object<'_>) {
        let role = (!std::mem::replace(&mut self.has_role, true)).then_some("\"assistant\"");
        let delta = ObjectWriter::new().optional("role", role).members(delta, &["role"]).finish();
        let choice = replaced(
            choice,
            &[("index", Some("0")), ("delta", Some(&delta)), ("finish_reason", Some("null"))],
        );
        self.events += &event("", &self.envelope(&array([choice]), None));
    }

    /// Parts the text that is about to be shown from that of an earlier round.
    fn begin_text(&mut self) {
        self.has_text = true;
        if std::mem::take(&mut self.needs_break) {
            self.show(&Part::read(Kind::Other, ROUND_BREAK));
        }
    }

    /// Some backends give every call the index 0, or none.
    fn add_call_delta(&mut self, delta: &Object<'_>) {
        let (index, id) = (delta.get("index").and_then(Raw::as_u64), string(delta, "id"));
        let has_name = delta.object("function").is_some_and(|it| !string(&it, "name").is_empty());
        let is_its_call = |(own, call): &(Option<u64>, Merged)| match id.as_str() {
            _ if *own != index => false,
            "" => !(has_name && has_whole_arguments(call)),
            id => ["", id].contains(&call.text("id")),
        };
        let at = self.calls.iter().rposition(is_its_call).unwrap_or_else(|| {
            self.calls.push((index, Merged::default()));
            self.calls.len() - 1
        });
        self.calls[at].1.add_all(delta, &["index"]);
    }
}

fn has_whole_arguments(call: &Merged) -> bool {
    let call = read_call(Raw::trusted(&call.json()));
    call.call()
        .is_some_and(|call| Raw::parse(&call.arguments).is_ok() || call.style == Style::Opaque)
}

impl Reply for Joined {
    fn read_event(
        &mut self,
        json: &str,
        _: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Arrival>, Failure> {
        if json.trim() == "[DONE]" {
            self.has_ended = true;
            return Ok(Vec::new());
        }
        let chunk = parse_reply(json)?;
        self.note(&chunk);
        let Some(choice) = chunk.array("choices").and_then(|choices| choices.first()?.as_object())
        else {
            self.has_usage_chunk |= chunk.given("usage").is_some();
            return Ok(Vec::new());
        };
        let mut delta = choice.object("delta").unwrap_or_default();
        let calls = delta.remove("tool_calls").and_then(Raw::as_array).unwrap_or_default();
        calls.into_iter().filter_map(Raw::as_object).for_each(|call| self.add_call_delta(&call));
        self.message.add_all(&delta, &[]);
        if self.is_streamed
            && delta
                .iter()
                .any(|(key, value)| !value.is_null() && (key != "role" || !self.has_role))
        {
            if delta.given("content").is_some_and(|text| text.text() != "\"\"") {
                self.begin_text();
            }
            self.emit(&choice, &delta);
        }
        if choice.str("finish_reason").is_some_and(|reason| !reason.is_empty()) {
            self.ending = Some(replaced(&choice, &[("delta", None), ("logprobs", None)]));
        }
        Ok(Vec::new())
    }

    fn read_whole(&mut self, body: &str) -> Result<Vec<Part>, Failure> {
        let completion = parse_reply(body)?;
        let choice = completion
            .array("choices")
            .and_then(|choices| choices.first()?.as_object())
            .unwrap_or_default();
        let message =
            choice.object("message").ok_or_else(|| Failure::broken("it sent no message"))?;
        self.note(&completion);
        (self.ending, self.has_ended) = (Some(replaced(&choice, &[("message", None)])), true);
        Ok(model_parts(&message))
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn end_round(&mut self) -> Result<(Vec<Arrival>, bool), Failure> {
        let ending = self.ending.take();
        let has_whole_calls = || self.calls.iter().all(|(_, call)| has_whole_arguments(call));
        if ending.is_none() && !(self.has_ended && has_whole_calls()) {
            return Err(Failure::ended_early());
        }
        let reason = string(&members(ending.as_deref().unwrap_or_default()), "finish_reason");
        if GIVEN_UP.contains(&&*reason) {
            return Err(Failure::broken(format!("its finish_reason is {reason}")));
        }
        self.has_ended = false;
        self.tally.close_round();
        let said =
            model_parts(&members(&joined_thoughts(&std::mem::take(&mut self.message).json())));
        let said = said.into_iter().map(|part| Arrival { part, is_shown: self.is_streamed });
        let calls = self.calls.drain(..).map(|(_, call)| Arrival {
            part: read_call(Raw::trusted(&call.json())),
            is_shown: false,
        });
        let arrivals = said.chain(calls).collect();
        self.last_ending = ending.unwrap_or_default();
        self.needs_break = self.has_text;
        Ok((arrivals, CUT_OFF.contains(&&*reason)))
    }

    fn show(&mut self, part: &Part) {
        if matches!(part.kind, Kind::Text(_)) {
            self.begin_text();
        }
        let delta = match part.call() {
            _ if !self.is_streamed => return self.shown.push(part.clone()),
            Some(call) => {
                let call = ObjectWriter::new()
                    .raw("index", self.shown_calls.to_string())
                    .members(&members(&write_call(part, call)), &["index"]);
                self.shown_calls += 1;
                ObjectWriter::new().raw("tool_calls", array([call.finish()])).finish()
            }
            None => part.json.clone(),
        };
        self.emit(&Object::default(), &members(&delta));
    }

    fn finish(&mut self, why: Ending, usage: Option<String>) -> String {
        let has_calls = self.shown_calls > 0 || self.shown.iter().any(|part| part.call().is_some());
        let ending = members(&self.last_ending);
        let reason = match ending.str("finish_reason") {
            _ if matches!(why, Ending::Paused | Ending::OutOfTokens) => quote("length"),
            Some(reason) => quote(&reason),
            None => quote(if has_calls { "tool_calls" } else { "stop" }),
        };
        let (key, content) = if self.is_streamed {
            ("delta", "{}".to_owned())
        } else {
            ("message", write_model(&self.shown))
        };
        let choices = array([replaced(
            &ending,
            &[("index", Some("0")), (key, Some(&content)), ("finish_reason", Some(&reason))],
        )]);
        if !self.is_streamed {
            return self.envelope(&choices, usage.as_deref());
        }
        self.events += &event(
            "",
            &self.envelope(&choices, usage.as_deref().filter(|_| !self.has_usage_chunk)),
        );
        if self.has_usage_chunk {
            self.events += &event("", &self.envelope("[]", usage.as_deref()));
        }
        self.events += "data: [DONE]\n\n";
        String::new()
    }

    fn fail(&mut self, failure: &Failure) -> String {
        self.take_events() + &Dialect::Chat.error_event(failure)
    }

    fn take_events(&mut self) -> String {
        std::mem::take(&mut self.events)
    }

    fn tally(&self) -> &Tally {
        &self.tally
    }
}
