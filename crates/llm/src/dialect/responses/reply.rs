//! The rounds of a reply as one response, with its items and events numbered through.

use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw, array};

use super::items::Items;
use super::{error_data, write};
use crate::dialect::{Arrival, Ending, Reply, Tally, event, members, parse_reply, string};
use crate::request::replaced;
use crate::toolset::Toolset;
use crate::{Dialect, Failure, Part, Request};

/// A response repeats these from its request, and must repeat the client's.
const ECHOED: [(&str, &str); 2] = [("tools", "[]"), ("tool_choice", "\"auto\"")];

pub(super) struct Joined {
    is_streamed: bool,
    toolset: Arc<Toolset>,
    echoed: [String; 2],
    /// The first round's id, which a stream cannot take back.
    id: Option<String>,
    /// The last round's response.
    last: String,
    has_ended: bool,
    rounds: usize,
    items: Items,
    output: Vec<String>,
    events: String,
    sequence: usize,
    tally: Tally,
}

impl Joined {
    pub fn new(request: &Request<'_>, toolset: Arc<Toolset>) -> Self {
        Self {
            is_streamed: request.is_streamed(),
            toolset,
            echoed: ECHOED.map(|(key, default)| {
                request.body.given(key).map_or(default, Raw::text).to_owned()
            }),
            id: None,
            last: String::new(),
            has_ended: false,
            rounds: 0,
            items: Items::default(),
            output: Vec::new(),
            events: String::new(),
            sequence: 0,
            tally: Tally::default(),
        }
    }

    fn forward(&mut self, data: &Object<'_>, changes: &[(&str, Option<&str>)]) {
        if self.is_streamed {
            let sequence = self.sequence.to_string();
            let changes = [changes, &[("sequence_number", Some(&sequence))]].concat();
            self.events += &event(&string(data, "type"), &replaced(data, &changes));
            self.sequence += 1;
        }
    }

    fn emit(&mut self, kind: &str, members_of: &[(&str, Option<&str>)]) {
        self.forward(&members(&ObjectWriter::new().string("type", kind).finish()), members_of);
    }

    /// `response` as the client's, with `changes`.
    fn restored(&self, response: &Object<'_>, changes: &[(&str, Option<&str>)]) -> String {
        let mut all = changes.to_vec();
        let echoed =
            ECHOED.iter().zip(&self.echoed).filter(|((key, _), _)| response.get(key).is_some());
        all.extend(echoed.map(|((key, _), json)| (*key, Some(json.as_str()))));
        all.extend(self.id.as_deref().filter(|_| self.is_streamed).map(|id| ("id", Some(id))));
        replaced(response, &all)
    }

    /// Opens the stream, for a backend that has not.
    fn start(&mut self, response: &Object<'_>) {
        if self.id.is_none() && self.sequence == 0 {
            self.id = response.given("id").map(|id| id.to_string());
            let opening = self.restored(
                response,
                &[("status", Some("\"in_progress\"")), ("output", Some("[]")), ("usage", None)],
            );
            self.emit("response.created", &[("response", Some(&opening))]);
        }
    }

    /// Ends `item` for the client, if that has seen it begin.
    fn show_done(&mut self, shown_at: Option<usize>, item: Raw<'_>) {
        if let Some(at) = shown_at {
            self.output[at] = item.to_string();
            self.emit(
                "response.output_item.done",
                &[("output_index", Some(&at.to_string())), ("item", Some(item.text()))],
            );
        }
    }

    /// Takes the round's last word, and gives the items that only it has.
    fn end(&mut self, json: Raw<'_>) -> Result<Vec<Arrival>, Failure> {
        let response = json.as_object().unwrap_or_default();
        if let status @ ("cancelled" | "failed") = &*string(&response, "status") {
            return Err(Failure::broken(format!("its status is {status}")));
        }
        self.start(&response);
        self.tally.note(response.given("usage"));
        (self.last, self.has_ended) = (json.to_string(), true);
        for item in response.array("output").unwrap_or_default() {
            let shown_at = self.items.confirm(item);
            self.show_done(shown_at, item);
        }
        Ok(self.items.take_ready())
    }
}

impl Reply for Joined {
    fn read_event(
        &mut self,
        json: &str,
        passes: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Arrival>, Failure> {
        let data = parse_reply(json)?;
        let index = data.get("output_index").and_then(Raw::as_u64);
        let (item, response) = (data.given("item"), data.given("response"));
        match (string(&data, "type").as_str(), item, response) {
            ("response.completed" | "response.incomplete", _, _) => {
                return self.end(response.unwrap_or(Raw::EMPTY_OBJECT));
            }
            (_, _, Some(_)) if self.rounds > 0 => {}
            (_, _, Some(response)) => {
                let response = response.as_object().unwrap_or_default();
                self.id = self.id.take().or(response.given("id").map(|id| id.to_string()));
                self.forward(&data, &[("response", Some(&self.restored(&response, &[])))]);
            }
            ("response.output_item.added", Some(item), _) => {
                let members = item.as_object().unwrap_or_default();
                // A call must not overtake one that is held back.
                let is_live = members.str("type").as_deref() != Some("function_call")
                    || passes(&string(&members, "name"))
                        && members.given("namespace").is_none()
                        && !self.items.holds_one_back();
                let shown_at = (self.is_streamed && is_live).then_some(self.output.len());
                if let Some(at) = shown_at {
                    self.output.push(item.to_string());
                    self.forward(&data, &[("output_index", Some(&at.to_string()))]);
                }
                self.items.add(index, &members, shown_at);
            }
            ("response.output_item.done", Some(item), _) => {
                let shown_at = self.items.complete(item);
                self.show_done(shown_at, item);
                return Ok(self.items.take_ready());
            }
            _ if index.is_none() && data.get("item_id").is_none() => self.forward(&data, &[]),
            _ => {
                if let Some(at) = self.items.shown_at(index, &string(&data, "item_id")) {
                    self.forward(&data, &[("output_index", Some(&at.to_string()))]);
                }
            }
        }
        Ok(Vec::new())
    }

    fn read_whole(&mut self, body: &str) -> Result<Vec<Part>, Failure> {
        parse_reply(body)?.array("output").ok_or_else(|| Failure::broken("it sent no response"))?;
        Ok(self.end(Raw::trusted(body.trim()))?.into_iter().map(|arrival| arrival.part).collect())
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn end_round(&mut self) -> Result<(Vec<Arrival>, bool), Failure> {
        let is_cut = members(&self.last).str("status").as_deref() == Some("incomplete");
        let (arrivals, has_lost_a_call) = std::mem::take(&mut self.items).finish();
        if !std::mem::take(&mut self.has_ended) || has_lost_a_call && !is_cut {
            return Err(Failure::ended_early());
        }
        self.tally.close_round();
        self.rounds += 1;
        Ok((arrivals, is_cut))
    }

    fn show(&mut self, part: &Part) {
        let (json, index) = (write::shown(part, &self.toolset), self.output.len().to_string());
        let (item, index) = (members(&json), ("output_index", Some(index.as_str())));
        let input = match string(&item, "type").as_str() {
            "function_call" => Some(("response.function_call_arguments", "arguments")),
            "custom_tool_call" => Some(("response.custom_tool_call_input", "input")),
            _ => None,
        };
        let mut unfinished = Vec::from_iter(input.map(|(_, key)| (key, Some("\"\""))));
        unfinished.extend(item.get("status").map(|_| ("status", Some("\"in_progress\""))));
        self.emit(
            "response.output_item.added",
            &[index, ("item", Some(&replaced(&item, &unfinished)))],
        );
        if let Some((kind, key)) = input {
            let (id, whole) = (
                ("item_id", item.get("id").or(item.get("call_id")).map(Raw::text)),
                item.get(key).map(Raw::text),
            );
            self.emit(&format!("{kind}.delta"), &[id, index, ("delta", whole)]);
            self.emit(&format!("{kind}.done"), &[id, index, (key, whole)]);
        }
        self.emit("response.output_item.done", &[index, ("item", Some(&json))]);
        self.output.push(json);
    }

    fn finish(&mut self, why: Ending, usage: Option<String>) -> String {
        let output = array(&self.output);
        let mut changes = vec![("output", Some(output.as_str()))];
        changes.extend(usage.as_deref().map(|usage| ("usage", Some(usage))));
        let details = match why {
            Ending::Paused => Some(r#"{"reason":"max_messages"}"#),
            Ending::OutOfTokens => Some(r#"{"reason":"max_output_tokens"}"#),
            Ending::Finished | Ending::CutOff => None,
        };
        if details.is_some() {
            changes.extend([("status", Some("\"incomplete\"")), ("incomplete_details", details)]);
        }
        let (last, is_incomplete) = (members(&self.last), why != Ending::Finished);
        let response = self.restored(&last, &changes);
        self.emit(
            if is_incomplete { "response.incomplete" } else { "response.completed" },
            &[("response", Some(&response))],
        );
        response
    }

    /// The SDKs stop at the first of these events, and Codex reads the second.
    fn fail(&mut self, failure: &Failure) -> String {
        self.forward(&members(&error_data(failure).finish()), &[]);
        let response = ObjectWriter::new()
            .optional("id", self.id.as_ref())
            .string("object", "response")
            .string("status", "failed")
            .raw("error", Dialect::Responses.error_object(failure))
            .raw("output", array(&self.output));
        self.emit("response.failed", &[("response", Some(&response.finish()))]);
        self.take_events()
    }

    fn take_events(&mut self) -> String {
        std::mem::take(&mut self.events)
    }

    fn tally(&self) -> &Tally {
        &self.tally
    }

    fn id(&self) -> Option<String> {
        let first = self.id.as_deref().filter(|_| self.is_streamed).map(Raw::trusted);
        Some(first.or(members(&self.last).get("id"))?.as_str()?.into_owned())
    }
}
