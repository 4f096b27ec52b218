//! JSON-RPC envelopes: reading one, and writing each kind.

use std::borrow::Cow;

use toolscout_json::{Object, ObjectWriter, Raw};

use crate::RpcError;

/// One message, with its payload left as the sender wrote it.
#[derive(Debug)]
pub enum Message<'a> {
    Request { id: Raw<'a>, method: Cow<'a, str>, params: Raw<'a> },
    Notification { method: Cow<'a, str>, params: Raw<'a> },
    Response { id: Raw<'a>, outcome: Result<Raw<'a>, RpcError> },
}

impl<'a> Message<'a> {
    pub fn parse(line: &'a str) -> Result<Self, RpcError> {
        let invalid = |why| RpcError::new(RpcError::INVALID_REQUEST, why);
        let message = Object::parse(line).map_err(|_| match Raw::parse(line) {
            Ok(_) => invalid("a message must be one JSON object; batches are not supported"),
            Err(error) => RpcError::new(RpcError::PARSE, &format!("invalid JSON: {error}")),
        })?;
        if message.str("jsonrpc").as_deref() != Some("2.0") {
            return Err(invalid(r#""jsonrpc" must be "2.0""#));
        }
        let Some(method) = message.get("method") else {
            let outcome = match (message.given("error"), message.get("result")) {
                (Some(error), _) => Err(RpcError::from_peer(error)),
                (None, Some(result)) => Ok(result),
                (None, None) => {
                    return Err(invalid(r#"a message needs "method", "result" or "error""#));
                }
            };
            return Ok(Self::Response { id: message.get("id").unwrap_or(NO_ID), outcome });
        };
        let method = method.as_str().ok_or_else(|| invalid(r#""method" must be a string"#))?;
        let params = message.given("params").unwrap_or(Raw::EMPTY_OBJECT);
        match message.get("id") {
            None => Ok(Self::Notification { method, params }),
            Some(id) if is_id(id) => Ok(Self::Request { id, method, params }),
            Some(_) => Err(invalid(r#""id" must be a string or a number"#)),
        }
    }
}

/// The id of an answer to a message whose own could not be read.
pub const NO_ID: Raw<'static> = Raw::NULL;

pub fn is_id(id: Raw<'_>) -> bool {
    id.is_string() || id.is_number()
}

/// The id of a request of ours. Some peers hand a number back as a string.
pub fn own_id(id: Raw<'_>) -> Option<u64> {
    id.text().trim_matches('"').parse().ok()
}

fn envelope() -> ObjectWriter {
    ObjectWriter::new().raw("jsonrpc", r#""2.0""#)
}

pub fn request(id: u64, method: &str, params: &str) -> String {
    envelope().raw("id", id.to_string()).string("method", method).raw("params", params).finish()
}

pub fn notification(method: &str, params: &str) -> String {
    envelope().string("method", method).raw("params", params).finish()
}

pub fn result(id: Raw<'_>, result: &str) -> String {
    envelope().raw("id", id).raw("result", result).finish()
}

pub fn error(id: Raw<'_>, error: &RpcError) -> String {
    envelope().raw("id", id).raw("error", error.json()).finish()
}

pub fn response(id: Raw<'_>, outcome: &Result<String, RpcError>) -> String {
    match outcome {
        Ok(json) => result(id, json),
        Err(failure) => error(id, failure),
    }
}

/// Room for an envelope with any usual id.
pub(crate) const ENVELOPE_BYTES: usize = 128;

/// Like [`response`], but within the result's own memory: fresh pages for a large copy would cost
/// more than the rest of its relay.
pub fn into_response(id: Raw<'_>, outcome: Result<String, RpcError>) -> String {
    let Ok(mut message) = outcome else { return response(id, &outcome) };
    let empty = result(id, "");
    message.reserve_exact(empty.len() + 1);
    message.insert_str(0, &empty[..empty.len() - 1]);
    message + "}"
}

/// `message` on one line. In JSON a raw line break can only be white space between values.
pub fn on_one_line(message: String) -> String {
    match memchr::memchr2(b'\n', b'\r', message.as_bytes()) {
        Some(_) => message.replace(['\n', '\r'], " "),
        None => message,
    }
}

/// Whether `message`, which was written here, is the answer to `id`.
pub fn answers(message: &str, id: Raw<'_>) -> bool {
    let rest = message
        .strip_prefix(r#"{"jsonrpc":"2.0","id":"#)
        .and_then(|rest| rest.strip_prefix(id.text()));
    rest.is_some_and(|rest| rest.starts_with(r#","result":"#) || rest.starts_with(r#","error":"#))
}
