//! Small readers that the dialects share.

use toolscout_json::{Object, Raw};

use crate::Failure;

/// The members of `json`, which is an object or nothing.
pub(super) fn members(json: &str) -> Object<'_> {
    Object::parse(json).unwrap_or_default()
}

pub(super) fn string(object: &Object<'_>, key: &str) -> String {
    object.str(key).unwrap_or_default().into_owned()
}

/// The objects in the array that a request has at `key`.
pub(super) fn objects<'a>(
    key: &str,
    list: Option<Raw<'a>>,
) -> Result<Vec<(Raw<'a>, Object<'a>)>, Failure> {
    let items = list
        .and_then(Raw::as_array)
        .ok_or_else(|| Failure::invalid(format!("{key}: must be an array.")))?;
    let read = |(at, item): (usize, Raw<'a>)| {
        Ok((
            item,
            item.as_object()
                .ok_or_else(|| Failure::invalid(format!("{key}.{at}: must be an object.")))?,
        ))
    };
    items.into_iter().enumerate().map(read).collect()
}

/// What the backend sent as an event or a body.
pub(super) fn parse_reply(json: &str) -> Result<Object<'_>, Failure> {
    let reply = Object::parse(json)
        .map_err(|error| Failure::broken(format!("it sent invalid JSON: {error}")))?;
    let is_error = reply.given("error").is_some()
        || matches!(reply.str("type").as_deref(), Some("error" | "response.failed"));
    if is_error { Err(Failure::Reported(json.to_owned())) } else { Ok(reply) }
}

/// The text of OpenAI's `content`, which is a string or parts.
pub(super) fn text_of(content: Option<Raw<'_>>) -> String {
    let parts = || {
        content?.as_array().map(|parts| {
            parts.into_iter().filter_map(|part| part.as_object()?.str("text")).collect()
        })
    };
    content.and_then(Raw::as_str).map(String::from).or_else(parts).unwrap_or_default()
}

/// The JSON text of OpenAI's `arguments`, which are a string in some items and JSON in others.
pub(super) fn arguments_in(call: &Object<'_>) -> String {
    call.given("arguments")
        .map(|arguments| arguments.as_str().map_or_else(|| arguments.to_string(), String::from))
        .unwrap_or_default()
}

/// Arguments that a backend can parse again. A call without such was refused, and says why.
pub(super) fn valid_arguments(arguments: &str) -> &str {
    if Raw::parse(arguments).is_ok_and(Raw::is_object) { arguments } else { "{}" }
}

/// The `cache_control` of the block `json`.
pub(crate) fn marker(json: &str) -> Option<String> {
    json.contains("\"cache_control\"")
        .then(|| Some(members(json).given("cache_control")?.to_string()))?
}
