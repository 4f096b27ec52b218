//! A model backend that knows nothing of tool search, refuses what it does not know, and follows a
//! script.

mod chat;
mod messages;
mod prompt;
mod responses;
mod script;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tiny_http::{Request, ResponseBox};

use self::prompt::{ASSISTANT, Part, Prompt};
pub use self::script::{Errand, Step};
use crate::interop::listener::{self, Listener};

/// The only key that the backend accepts.
pub const KEY: &str = "a-fake-backend-key";

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Messages,
    Responses,
    Chat,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    pub fn name(self) -> &'static str {
        match self {
            Self::Messages => "messages",
            Self::Responses => "responses",
            Self::Chat => "chat",
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Chat => "/v1/chat/completions",
        }
    }

    fn read(self, request: &Value) -> Result<Prompt> {
        let prompt = match self {
            Self::Messages => messages::read(request),
            Self::Responses => responses::read(request),
            Self::Chat => chat::read(request),
        }?;
        prompt.check_calls()?;
        Ok(prompt)
    }

    fn respond(self, id: &str, parts: &[Part], is_streamed: bool) -> ResponseBox {
        let (whole, events): (_, fn(Value) -> Vec<Value>) = match self {
            Self::Messages => (messages::reply(id, parts), messages::events),
            Self::Responses => (responses::reply(id, parts), responses::events),
            Self::Chat => (chat::reply(id, parts), chat::events),
        };
        if is_streamed { listener::events(&events(whole)) } else { listener::json(200, &whole) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signatures {
    /// Thinking is refused after any other prefix than the one it was written for.
    Bound,
    Ignored,
}

/// A request that offered tools.
pub struct Exchange {
    pub body: String,
    prompt: Prompt,
    /// The prompt with the reply after it.
    answered: Prompt,
}

#[derive(Default)]
pub struct Record {
    pub exchanges: Vec<Exchange>,
    refusals: Vec<String>,
}

impl Record {
    pub fn searches(&self) -> usize {
        let last_parts = self.exchanges.iter().filter_map(|each| each.answered.parts.last());
        let is_search =
            |part: &&Part| matches!(part, Part::Call { name, .. } if script::is_search(name));
        last_parts.filter(is_search).count()
    }

    pub fn offered(&self, tool: &str) -> bool {
        self.exchanges.iter().flat_map(|each| &each.prompt.tools).any(|each| each.name == tool)
    }

    /// Says how each request that does not extend the previous one and its reply differs.
    pub fn broken_prefixes(&self) -> Vec<String> {
        let pairs = self.exchanges.iter().zip(self.exchanges.iter().skip(1)).zip(2..);
        let breaks = pairs.filter_map(|((earlier, later), number)| {
            let difference = later.prompt.check_extends(&earlier.answered).err()?;
            Some(format!("request {number} does not extend the last: {difference}"))
        });
        breaks.collect()
    }

    pub fn expect_one_growing_prompt(&self) -> Result<()> {
        self.broken_prefixes().first().map_or(Ok(()), |first| bail!("{first}"))
    }

    pub fn expect_searches(&self, expected: usize) -> Result<()> {
        ensure!(self.searches() == expected, "{} searches, not {expected}", self.searches());
        Ok(())
    }
}

/// Serves while `client` runs, which is given the URL. Fails if any request was refused, even one
/// that the client recovered from.
pub fn play(
    api: Api,
    script: Vec<Step>,
    signatures: Signatures,
    client: impl FnOnce(&str) -> Result<()>,
) -> Result<Record> {
    let backend = Listener::start(move |record: &mut Record, request, body| {
        if listener::path(request) != api.path() {
            return Ok(listener::not_found());
        }
        let backend = Backend { api, script: &script, signatures };
        Ok(backend.answer(record, request, body).unwrap_or_else(|refusal| {
            let number = record.exchanges.len() + 1;
            record.refusals.push(format!("the backend refused request {number}: {refusal:#}"));
            let error = json!({"type": "invalid_request_error", "message": refusal.to_string()});
            listener::json(400, &json!({"type": "error", "error": error}))
        }))
    })?;
    let outcome = client(&backend.url());
    let record = backend.finish()?;
    if let Some(refusal) = record.refusals.first() {
        bail!("{refusal}");
    }
    outcome?;
    record.exchanges.first().context("no request offered tools")?;
    Ok(record)
}

struct Backend<'a> {
    api: Api,
    script: &'a [Step],
    signatures: Signatures,
}

impl Backend<'_> {
    fn answer(&self, record: &mut Record, request: &Request, body: String) -> Result<ResponseBox> {
        let mut keys = request.headers().iter().filter(|header| {
            header.field.equiv("x-api-key") || header.field.equiv("authorization")
        });
        ensure!(keys.any(|key| key.value.as_str().ends_with(KEY)), "the key is missing or wrong");
        let request: Value = body.parse()?;
        let (prompt, is_streamed) = (self.api.read(&request)?, request["stream"] == true);
        if prompt.tools.is_empty() {
            // Clients ask for a title on the side.
            return Ok(self.api.respond("title", &[Part::Text("A title".into())], is_streamed));
        }
        if self.signatures == Signatures::Bound {
            prompt.check_signatures()?;
        }
        let id = record.exchanges.len().to_string();
        let mut answered = prompt.clone();
        answered.open(ASSISTANT);
        let mut reply = script::next(self.script, &prompt, &id)?;
        if self.api != Api::Chat {
            let signature = answered.signature(answered.parts.len());
            reply.insert(0, Part::Thinking { text: format!("Thought {id}."), signature });
        }
        answered.parts.extend(reply.iter().cloned());
        record.exchanges.push(Exchange { body, prompt, answered });
        Ok(self.api.respond(&id, &reply, is_streamed))
    }
}
