//! A conversation in no dialect. What toolscout has no use for stays JSON text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Model,
    /// The user, and the results of calls.
    User,
    System,
}

/// A message, or an item of the Responses API.
#[derive(Clone, Debug)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    /// Its JSON as the client sent it, for as long as no part has changed.
    pub(crate) source: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: Kind,
    /// As its dialect wrote it, or empty if it was made here.
    pub(crate) json: String,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Text(String),
    Thinking,
    Call(Call),
    Outcome(Outcome),
    /// Tools that may be used from here on.
    Added(Vec<Target>),
    Removed(Vec<Target>),
    /// The members of a message besides its role and its content.
    Fields,
    Other,
}

/// How a tool is called, and who runs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Function,
    /// OpenAI's custom tool. Here its text is the argument `input`.
    Freeform,
    /// OpenAI's `tool_search`, run by the client.
    ClientSearch,
    HostedSearch,
    /// A tool of one of the request's `mcp_servers`.
    Connector,
    /// Any other kind, which passes through as it is.
    Opaque,
}

/// A tool as the client names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its namespace or MCP server, if it has one.
    pub group: String,
    /// Empty for every tool of the group.
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub id: String,
    pub tool: Target,
    /// JSON text, unless the model failed at that.
    pub arguments: String,
    pub style: Style,
    /// Its result, if that is not the client's to give.
    pub(crate) answer: Option<Outcome>,
    /// Whether the client knows nothing of it.
    pub(crate) is_hidden: bool,
}

/// The result of a call.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub id: String,
    /// That of its call.
    pub style: Style,
    pub is_error: bool,
    /// Content in the dialect's own form. It comes before `text`.
    pub blocks: Vec<String>,
    pub text: String,
    /// The tools that a search has found.
    pub loads: Vec<Target>,
    /// Whether `text` describes those already.
    pub describes_loads: bool,
    /// The code of a hosted search's error.
    pub(crate) error_code: Option<String>,
    /// The members of its block that toolscout has no use for, as an object.
    pub(crate) members: String,
}

impl Message {
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self { role, parts, source: None }
    }

    pub(crate) fn read(role: Role, parts: Vec<Part>, source: impl AsRef<str>) -> Self {
        Self { role, parts, source: Some(source.as_ref().to_owned()) }
    }
}

impl Part {
    pub fn new(kind: Kind) -> Self {
        Self { kind, json: String::new() }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Kind::Text(text.into()))
    }

    pub(crate) fn read(kind: Kind, json: impl AsRef<str>) -> Self {
        Self { kind, json: json.as_ref().to_owned() }
    }

    /// Its JSON as the dialect wrote it, or nothing if it was made here.
    pub fn json(&self) -> &str {
        &self.json
    }

    pub fn call(&self) -> Option<&Call> {
        if let Kind::Call(call) = &self.kind { Some(call) } else { None }
    }

    pub(crate) fn call_mut(&mut self) -> Option<&mut Call> {
        if let Kind::Call(call) = &mut self.kind { Some(call) } else { None }
    }

    /// The same part with another call, keeping the members that toolscout does not know.
    pub(crate) fn with_call(&self, call: Call) -> Self {
        Self { kind: Kind::Call(call), json: self.json.clone() }
    }

    pub(crate) fn is_thinking(&self) -> bool {
        matches!(self.kind, Kind::Thinking)
    }
}

impl Style {
    /// Whether toolscout runs such a tool, and shows the client both call and result.
    pub(crate) fn is_served(self) -> bool {
        matches!(self, Self::HostedSearch | Self::Connector)
    }

    pub(crate) fn is_search(self) -> bool {
        matches!(self, Self::HostedSearch | Self::ClientSearch)
    }

    /// Whether a plain backend takes it as it is.
    pub(crate) fn is_plain(self) -> bool {
        matches!(self, Self::Function | Self::Opaque)
    }
}

impl Target {
    pub fn named(name: impl Into<String>) -> Self {
        Self { group: String::new(), name: name.into() }
    }
}

impl Outcome {
    pub fn new(id: &str, text: impl Into<String>) -> Self {
        Self { id: id.to_owned(), text: text.into(), ..Self::default() }
    }

    pub fn error(id: &str, text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::new(id, text) }
    }
}
