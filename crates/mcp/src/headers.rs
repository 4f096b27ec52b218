//! The HTTP headers of the protocol, and the parts of a request that they mirror.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use toolscout_json::{Object, Raw};

pub const VERSION: &str = "mcp-protocol-version";
pub const SESSION: &str = "mcp-session-id";
pub const METHOD: &str = "mcp-method";
pub const NAME: &str = "mcp-name";

const ANNOTATION: &str = "x-mcp-header";
const ENCODED_START: &str = "=?base64?";
const ENCODED_END: &str = "?=";

/// What `Mcp-Name` must say for a request.
pub fn name_of<'a>(method: &str, params: &Object<'a>) -> Option<Cow<'a, str>> {
    params.str(match method {
        "tools/call" | "prompts/get" => "name",
        "resources/read" => "uri",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
        _ => return None,
    })
}

fn encoded_part(value: &str) -> Option<&str> {
    value.strip_prefix(ENCODED_START)?.strip_suffix(ENCODED_END)
}

pub fn encode(value: &str) -> String {
    let is_plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && encoded_part(value).is_none();
    if is_plain {
        value.to_owned()
    } else {
        [ENCODED_START, &STANDARD.encode(value), ENCODED_END].concat()
    }
}

pub fn decode(value: &str) -> Option<String> {
    encoded_part(value)
        .map_or(Some(value.to_owned()), |part| String::from_utf8(STANDARD.decode(part).ok()?).ok())
}

/// Each `Mcp-Param-*` header that `schema` asks for, and its value if `arguments` has one. `None`
/// if an annotation is invalid.
pub fn mirrored(schema: Raw<'_>, arguments: Raw<'_>) -> Option<Vec<(String, Option<String>)>> {
    let mut headers = Vec::new();
    if schema.text().contains(ANNOTATION) {
        collect(schema, Some(arguments), true, &mut headers)?;
    }
    Some(headers)
}

/// `is_reachable` says that only `properties` lead here from the root.
fn collect(
    schema: Raw<'_>,
    value: Option<Raw<'_>>,
    is_reachable: bool,
    headers: &mut Vec<(String, Option<String>)>,
) -> Option<()> {
    if let Some(schemas) = schema.as_array() {
        return schemas.into_iter().try_for_each(|schema| collect(schema, None, false, headers));
    }
    let schema = schema.as_object().unwrap_or_default();
    for (keyword, inner) in schema.iter() {
        match keyword {
            ANNOTATION => {
                let is_token = |name: &Cow<'_, str>| {
                    !name.is_empty()
                        && name
                            .bytes()
                            .all(|b| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b))
                };
                let name = format!("mcp-param-{}", inner.as_str().filter(is_token)?.to_lowercase());
                let mut types = schema.strings("type");
                types.extend(schema.str("type"));
                types.retain(|kind| kind != "null");
                let is_primitive = !types.is_empty()
                    && types.iter().all(|kind| ["string", "integer", "boolean"].contains(&&**kind));
                (is_reachable && is_primitive && headers.iter().all(|(other, _)| *other != name))
                    .then_some(())?;
                let text =
                    |value: Raw<'_>| value.as_str().unwrap_or(value.text().into()).into_owned();
                headers.push((name, value.filter(|value| !value.is_null()).map(text)));
            }
            "properties" => {
                let values = value.and_then(Raw::as_object).unwrap_or_default();
                for (name, property) in inner.as_object().unwrap_or_default().iter() {
                    collect(property, values.get(name), is_reachable, headers)?;
                }
            }
            "const" | "default" | "enum" | "examples" => {}
            _ => collect(inner, None, false, headers)?,
        }
    }
    Some(())
}
