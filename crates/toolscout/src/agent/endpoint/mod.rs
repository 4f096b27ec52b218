//! A checked [`Backend`]: the way to it, and what each dialect wants beside history and tools.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value, json};
use toolscout_config::Config;
use toolscout_json::Object;
use toolscout_llm::{Dialect, Failure, Link};

use crate::{Api, Backend, Error, Load};

const BACKEND_KEY: &str = "TOOLSCOUT_BACKEND_KEY";
const ANTHROPIC_VERSION: &str = "2023-06-01";
const DEFAULT_MAX_TOKENS: usize = 8192;

/// A provider's own host, its protocol, and the variable with its key.
const PROVIDERS: [(&str, Api, &str); 2] = [
    ("api.anthropic.com", Api::Messages, "ANTHROPIC_API_KEY"),
    ("api.openai.com", Api::Responses, "OPENAI_API_KEY"),
];

#[rustfmt::skip]
const RESERVED_PARAMS: [&str; 10] = [
    "messages", "input", "system", "instructions", "tools", "tool_choice", "mcp_servers",
    "previous_response_id", "conversation", "thread",
];

pub(super) struct Endpoint {
    pub link: Link,
    pub dialect: Dialect,
    pub load: toolscout_llm::Load,
    /// The room that a request must leave for its reply, where that is known.
    pub max_tokens: usize,
    params: Map<String, Value>,
    key: Option<String>,
}

impl Endpoint {
    /// A key that comes from the environment is taken out of it, so that no server inherits it.
    pub fn new(backend: Backend, config: &mut Config) -> Result<Self, Error> {
        let service =
            toolscout_llm::Backend::new(&backend.url, config.settings.limits.message_bytes)
                .map_err(|why| Error::config(format!("the backend: {why}")))?;
        let url = Url::parse(backend.url.trim()).ok().filter(|url| url.scheme() == "https");
        let host = url.as_ref().and_then(Url::host_str);
        let provider = PROVIDERS.into_iter().find(|(own, ..)| Some(*own) == host);
        let own_api = provider.map(|(_, api, _)| api);
        let api = backend.api.or(own_api).unwrap_or(Api::Chat);
        // A backend that ignores references in silence would leave the model without its tools.
        let usual_load = if Some(api) == own_api { Load::Native } else { Load::Wrap };

        let variable = provider.map(|(.., variable)| variable);
        let inherited = [Some(BACKEND_KEY), variable].into_iter().flatten();
        let inherited = inherited.filter_map(|name| config.environment.non_empty(name)).next();
        let key = backend.key.as_deref().or(inherited).map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        let others = config.environment.iter().filter(|(name, _)| name.to_str() != variable);
        config.environment = others.collect();

        let dialect = match api {
            Api::Messages => Dialect::Messages,
            Api::Responses => Dialect::Responses,
            Api::Chat => Dialect::Chat,
        };
        let needed = DEFAULT_MAX_TOKENS.min(config.settings.context_window.div_ceil(5));
        let max_tokens = backend.max_tokens.or((api == Api::Messages).then_some(needed));
        let mut ours: Vec<(&str, _)> =
            Vec::from_iter(key.iter().flat_map(|key| service.key_headers(dialect, key)));
        ours.extend(
            (api == Api::Messages).then(|| ("anthropic-version", ANTHROPIC_VERSION.into())),
        );
        let own = backend.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        let headers = headers(ours.into_iter().chain(own))?;
        Ok(Self {
            link: service.link(dialect.path(), None, headers).map_err(Error::config)?,
            dialect,
            load: match backend.load.unwrap_or(usual_load) {
                Load::Native if api != Api::Chat => toolscout_llm::Load::Native,
                Load::Append => toolscout_llm::Load::Append,
                _ => toolscout_llm::Load::Wrap,
            },
            max_tokens: max_tokens.unwrap_or_default(),
            params: params(backend, api, own_api, max_tokens)?,
            key,
        })
    }

    /// Chat has its system prompt among the messages.
    pub fn body(&self, system: &str, may_call: bool) -> String {
        let mut body = self.params.clone();
        let (system_key, no_calls) = match self.dialect {
            Dialect::Messages => (Some("system"), json!({"type": "none"})),
            Dialect::Responses => (Some("instructions"), json!("none")),
            Dialect::Chat => (None, json!("none")),
        };
        body.extend(
            system_key.filter(|_| !system.is_empty()).map(|key| (key.into(), system.into())),
        );
        body.extend((!may_call).then(|| ("tool_choice".into(), no_calls)));
        Value::Object(body).to_string()
    }

    /// The pieces of the model's text in these server-sent events.
    pub fn text_in(&self, events: &str) -> String {
        let text = |line: &str| {
            let data = Object::parse(line.strip_prefix("data: ")?).ok()?;
            let text = match self.dialect {
                Dialect::Messages => {
                    data.object("delta").or(data.object("content_block"))?.str("text")
                }
                Dialect::Responses => data
                    .str("delta")
                    .filter(|_| data.str("type").as_deref() == Some("response.output_text.delta")),
                Dialect::Chat => {
                    data.array("choices")?.first()?.as_object()?.object("delta")?.str("content")
                }
            };
            text.map(String::from)
        };
        events.lines().filter_map(text).collect()
    }

    /// Backends repeat a key that they do not accept.
    pub fn describe(&self, failure: &Failure) -> String {
        let text = failure.to_string();
        let text = self.key.iter().fold(text, |text, key| text.replace(key, "***"));
        toolscout_search::tidy::cut(&text, 2000).to_owned()
    }
}

fn headers<'a>(all: impl Iterator<Item = (&'a str, String)>) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    for (name, value) in all {
        let checked = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, mut value) = checked.ok_or_else(|| {
            Error::config(format!(
                "the backend's header {name:?} has a character that HTTP forbids"
            ))
        })?;
        value.set_sensitive(true);
        headers.try_insert(name, value).map_err(Error::config)?;
    }
    Ok(headers)
}

fn params(
    backend: Backend,
    api: Api,
    own_api: Option<Api>,
    max_tokens: Option<usize>,
) -> Result<Map<String, Value>, Error> {
    if let Some(name) = RESERVED_PARAMS.iter().find(|name| backend.params.contains_key(**name)) {
        return Err(Error::config(format!("the param {name:?} is the agent loop's to set")));
    }
    let limit_key = match api {
        Api::Responses => "max_output_tokens",
        Api::Chat if own_api == Some(Api::Responses) => "max_completion_tokens",
        _ => "max_tokens",
    };
    let is_streamed = backend.params.get("stream").is_none_or(|stream| stream == true);
    let is_anthropic = api == Api::Messages && own_api == Some(api);
    let ours = [
        ("model", json!(backend.model)),
        ("stream", json!(true)),
        (limit_key, json!(max_tokens)),
        (
            "stream_options",
            json!((api == Api::Chat && is_streamed).then(|| json!({"include_usage": true}))),
        ),
        ("cache_control", json!(is_anthropic.then(|| json!({"type": "ephemeral"})))),
    ];
    let ours = ours.into_iter().map(|(name, value)| (name.to_owned(), value));
    let mut params: Map<_, _> = ours.chain(backend.params).collect();
    params.retain(|_, value| !value.is_null());
    Ok(params)
}

#[cfg(test)]
mod tests;
