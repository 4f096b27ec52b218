//! One line from the gateway.

use super::*;

#[track_caller]
pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("not JSON ({error}): {text}"))
}

/// The string at `key` in each object of an array.
#[track_caller]
pub fn column(array: &Value, key: &str) -> Vec<String> {
    let rows = array.as_array().unwrap_or_else(|| panic!("not an array: {array}"));
    rows.iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

/// The object of an array that has this `name`.
#[track_caller]
pub fn named<'a>(array: &'a Value, name: &str) -> &'a Value {
    let found = array.as_array().and_then(|rows| rows.iter().find(|row| row["name"] == name));
    found.unwrap_or_else(|| panic!("no {name} in {array}"))
}

#[derive(Debug)]
pub struct Message {
    pub raw: String,
    pub json: Value,
}

impl Message {
    #[track_caller]
    pub fn result(&self) -> &Value {
        self.json.get("result").unwrap_or_else(|| panic!("not a result: {}", self.raw))
    }

    #[track_caller]
    pub fn error_code(&self) -> i64 {
        self.json["error"]["code"].as_i64().unwrap_or_else(|| panic!("not an error: {}", self.raw))
    }

    /// The text of a tool result that succeeded.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_ne!(self.result()["isError"], true, "{}", self.raw);
        column(&self.result()["content"], "text").join("\n")
    }

    /// The text of a tool result that has `isError`.
    #[track_caller]
    pub fn failure(&self) -> String {
        assert_eq!(self.result()["isError"], true, "{}", self.raw);
        column(&self.result()["content"], "text").join("\n")
    }

    #[track_caller]
    pub fn echo(&self) -> Echo {
        serde_json::from_value(parse(&self.text())).unwrap()
    }

    /// The arguments that reached the server.
    #[track_caller]
    pub fn echoed_arguments(&self) -> Value {
        parse(&self.echo().request)["params"]["arguments"].take()
    }

    /// The names in a `tools/list` result, apart from the gateway's own three.
    #[track_caller]
    pub fn loaded_tools(&self) -> Vec<String> {
        let mut names = self.tool_names();
        names.retain(|name| !OWN_TOOLS.contains(&name.as_str()));
        names.sort();
        names
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        column(&self.result()["tools"], "name")
    }

    #[track_caller]
    pub fn tool(&self, name: &str) -> &Value {
        named(&self.result()["tools"], name)
    }
}
