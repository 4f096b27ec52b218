//! What a model passes to the search tool and to the call tool, and how that is read.

use std::borrow::Cow;

use toolscout_json::{Object, Raw};

use crate::{Answer, Entry, tidy};

pub const DEFAULT_MAX_RESULTS: usize = 5;
const MAX_RESULTS: usize = 100;

pub const SEARCH_TEXT: &str = "Find tools and get their signatures. Search here before using a shell or giving up. \
    Query: what you need, in a few words; `select:name1,name2`; `+server words`; `+server` lists its tools; `regex:pattern`.\n";
pub const SEARCH_SCHEMA: &str = r#"{"type":"object","properties":{"query":{"type":"string"},"max_results":{"type":"integer","default":5}},"required":["query"]}"#;
pub const CALL_SCHEMA: &str = r#"{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}"#;

/// The query and the number of results that the search tool `tool` was given.
pub fn search<'a>(tool: &str, input: &Object<'a>) -> Result<(Cow<'a, str>, usize), String> {
    let query = input
        .str("query")
        .ok_or_else(|| format!(r#"{tool} needs a string: {{"query": "what you need to do"}}"#))?;
    let asked = input.get("max_results").and_then(count).filter(|&count| count >= 1);
    Ok((query, asked.map_or(DEFAULT_MAX_RESULTS, |count| count.min(MAX_RESULTS))))
}

/// Models write numbers as `5`, `5.0` and `"5"`.
pub fn count(value: Raw<'_>) -> Option<usize> {
    value.text().trim_matches('"').parse::<f64>().ok().map(|count| count as usize)
}

/// The name and the arguments that the call tool `tool` was given. `schema_of` looks a name up.
pub fn call<'a, 'b>(
    tool: &str,
    input: &Object<'a>,
    schema_of: impl Fn(&str) -> Option<Raw<'b>>,
) -> Result<(Cow<'a, str>, Option<Raw<'a>>), String> {
    let usage = || format!(r#"{tool} takes {{"name": "server__tool", "arguments": {{...}}}}"#);
    let name = input.str("name").ok_or_else(usage)?;
    let arguments = input.given("arguments");
    // Running the tool without what the model meant to pass would be another call.
    let may_be_an_argument = |key: &str| {
        let listed =
            schema_of(name.trim()).and_then(|schema| schema.as_object()?.object("properties"));
        let inside = arguments.and_then(Raw::as_object);
        inside.as_ref().is_none_or(|inside| inside.get(key).is_none())
            && (arguments.is_none()
                || inside.is_some_and(|inside| inside.is_empty())
                || listed.is_none_or(|listed| listed.get(key).is_some()))
    };
    let mut strays = input.iter().filter(|(key, _)| !["name", "arguments"].contains(key));
    if strays.any(|(key, _)| may_be_an_argument(key)) {
        return Err(
            usage() + ", with the tool's own arguments inside \"arguments\". The call was not run."
        );
    }
    Ok((name, arguments))
}

/// The JSON text of a tool's arguments, which models also leave out or put in a string.
pub fn arguments(given: Option<Raw<'_>>) -> Result<Cow<'_, str>, String> {
    let given = given.filter(|given| !given.is_null()).unwrap_or(Raw::EMPTY_OBJECT);
    match given.as_str().as_deref().map(str::trim) {
        None => Ok(given.text().into()),
        Some("") => Ok(Raw::EMPTY_OBJECT.text().into()),
        Some(text) => match Raw::parse(text) {
            Ok(_) => Ok(text.to_owned().into()),
            Err(error) => Err(format!("The arguments are no valid JSON: {error}.")),
        },
    }
}

/// Refuses arguments that cannot be right. Servers coerce values and ship wrong schemas, so only
/// a missing argument counts.
pub fn check(entry: &Entry, arguments: Raw<'_>) -> Result<(), String> {
    let members = arguments
        .as_object()
        .ok_or_else(|| with_signature(entry, "The arguments must be a JSON object."))?;
    match entry.tool().missing_arguments(&members).join(", ").as_str() {
        "" => Ok(()),
        missing => Err(with_signature(
            entry,
            &format!("Missing required arguments: {}.", tidy::one_line(missing)),
        )),
    }
}

pub fn with_signature(entry: &Entry, problem: &str) -> String {
    format!("{problem} The call was not run.\n{}", Answer::tool(entry).trim_end())
}
