use toolscout_json::{Object, ObjectWriter, Raw};

use crate::{Declared, Dialect, Kind, Message, Role, Target};

/// A request for a model's next reply.
pub struct Request<'a> {
    pub dialect: Dialect,
    /// Its members. The history and the tools among them are replaced; the rest pass through.
    pub body: Object<'a>,
    pub messages: Vec<Message>,
    /// The tools besides those in the body's `tools`.
    pub more_tools: Vec<Declared>,
    /// Whether a search of the caller's own may bring tools that are not declared yet.
    pub expects_tools: bool,
    /// Whether toolscout may defer tools that the caller has not deferred.
    pub may_defer: bool,
    /// The tools that `tool_choice` names.
    pub(crate) chosen: Vec<Target>,
    /// The field by which part of the conversation stays at the backend.
    pub(crate) held_by: Option<&'static str>,
    /// Each `mcp_toolset`, as JSON, and whether it came late.
    pub(crate) toolsets: Vec<(String, bool)>,
    /// Each `mcp_tool_listing`, as JSON.
    pub(crate) listings: Vec<String>,
}

impl<'a> Request<'a> {
    pub fn new(dialect: Dialect, body: Object<'a>, messages: Vec<Message>) -> Self {
        Self {
            dialect,
            body,
            messages,
            more_tools: Vec::new(),
            expects_tools: false,
            may_defer: true,
            chosen: Vec::new(),
            held_by: None,
            toolsets: Vec::new(),
            listings: Vec::new(),
        }
    }

    pub fn is_streamed(&self) -> bool {
        self.body.bool("stream") == Some(true)
    }

    /// The most tokens that the model may write in one round.
    pub(crate) fn output_limit(&self) -> Option<u64> {
        let keys = ["max_output_tokens", "max_completion_tokens", "max_tokens"];
        keys.iter().find_map(|key| self.body.get(key)?.as_u64())
    }

    pub(crate) fn tools(&self) -> Raw<'a> {
        self.body.given("tools").unwrap_or(Raw::trusted("[]"))
    }

    fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.messages.iter().flat_map(|message| &message.parts).map(|part| &part.kind)
    }

    /// Each addition (`true`) and removal of a tool, in order.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (bool, &Target)> {
        self.kinds().flat_map(|kind| {
            let (is_addition, targets): (_, &[_]) = match kind {
                Kind::Added(targets) => (true, targets),
                Kind::Removed(targets) => (false, targets),
                _ => (false, &[]),
            };
            targets.iter().map(move |target| (is_addition, target))
        })
    }

    /// Whether a plain backend takes the history as the client wrote it.
    pub(crate) fn has_plain_history(&self, takes_system_roles: bool) -> bool {
        let is_plain = |kind: &Kind| match kind {
            Kind::Call(call) => call.style.is_plain() && call.tool.group.is_empty(),
            Kind::Outcome(outcome) => outcome.style.is_plain() && outcome.loads.is_empty(),
            Kind::Added(_) | Kind::Removed(_) => false,
            _ => true,
        };
        let passes = |message: &Message| {
            message.source.is_some() && (takes_system_roles || message.role != Role::System)
        };
        self.more_tools.is_empty() && self.messages.iter().all(passes) && self.kinds().all(is_plain)
    }

    /// The body with the `changed` members replaced where they stand, or removed.
    pub(crate) fn body_with(&self, changed: &[(&str, Option<&str>)]) -> String {
        replaced(&self.body, changed)
    }
}

/// `object` with the `changed` members replaced where they stand, added at the end, or removed.
pub(crate) fn replaced(object: &Object<'_>, changed: &[(&str, Option<&str>)]) -> String {
    let mut writer = ObjectWriter::new();
    for (key, value) in object.iter() {
        let change = changed.iter().find(|(name, _)| *name == key);
        writer = writer.optional(key, change.map_or(Some(value.text()), |(_, json)| *json));
    }
    for (key, json) in changed.iter().filter(|(key, _)| object.get(key).is_none()) {
        writer = writer.optional(key, *json);
    }
    writer.finish()
}
