//! `tools/call`: the three fixed tools, and real tools called by name.

use std::sync::Arc;

use toolscout_engine::{Call, CallError, CallResult};
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::{Era, RpcError};
use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, Form, SEARCH_TOOLS};

use crate::Gateway;
use crate::exchange::Exchange;
use crate::fixed_tools::DEFAULT_MAX_RESULTS;

const MAX_RESULTS: usize = 100;

impl Gateway {
    pub(crate) async fn call_tool(
        &self,
        exchange: &Arc<Exchange>,
        params: Object<'_>,
    ) -> Result<String, RpcError> {
        let name = params
            .str("name")
            .ok_or_else(|| RpcError::invalid_params("tools/call needs a name"))?;
        let arguments = params.given("arguments");
        let is_fixed = [SEARCH_TOOLS, CALL_READ_TOOL, CALL_TOOL].contains(&&*name);
        let call = Call {
            name: &name,
            arguments,
            read_only: name == CALL_READ_TOOL,
            caller: Some(exchange.clone()),
            ask_here: None,
            params,
        };
        let outcome =
            if is_fixed { self.call_fixed(call).await } else { self.engine.call(call).await };
        let result = match outcome {
            Ok(result) => result,
            Err(CallError::Rpc(error)) => return Err(error),
            Err(CallError::Unresolved(why)) if !is_fixed => {
                return Err(RpcError::invalid_params(&why));
            }
            Err(failure) => CallResult::text(&failure.to_string(), true),
        };
        let json = match (exchange.era, result.result_type) {
            (Era::Modern, None) => {
                ObjectWriter::reopen(result.json).string("resultType", "complete").finish()
            }
            _ => result.json,
        };
        Ok(match result.task {
            Some(task) => self.note_task(&exchange.client, task, json),
            None => json,
        })
    }

    async fn call_fixed(&self, call: Call<'_>) -> Result<CallResult, CallError> {
        let decoded = call.arguments.and_then(Raw::as_str);
        if let Some(text) = &decoded {
            self.engine.check_nesting(text)?;
        }
        let input = decoded.as_deref().or(call.arguments.map(Raw::text));
        let input = input.and_then(|input| Object::parse(input).ok()).unwrap_or_default();
        let usage = |text: &str| CallError::Failed(format!("{} {text}", call.name));
        if call.name == SEARCH_TOOLS {
            let query = input
                .str("query")
                .ok_or_else(|| usage(r#"needs a string: {"query": "what you need to do"}"#))?;
            let found = self.engine.search(&query, max_results(&input)).await;
            let is_invalid = matches!(found.results.form, Form::Invalid(_));
            return Ok(CallResult::text(&found.answer().render(), is_invalid));
        }
        let shape = r#"takes {"name": "server__tool", "arguments": {...}}"#;
        let name = input.str("name").ok_or_else(|| usage(shape))?;
        let arguments = input.given("arguments");
        // Running the tool without what the model meant to pass would be another call.
        let has_strays = input.iter().any(|(key, _)| key != "name" && key != "arguments");
        if has_strays && arguments.is_none_or(|arguments| arguments == Raw::EMPTY_OBJECT) {
            return Err(usage(&format!(
                "{shape}, with the tool's own arguments inside \"arguments\". The call was not run."
            )));
        }
        self.engine.call(Call { name: name.trim(), arguments, ..call }).await
    }
}

/// Models write numbers as `5`, `5.0` and `"5"`.
fn max_results(input: &Object<'_>) -> usize {
    let asked = input
        .get("max_results")
        .and_then(|count| count.text().trim_matches('"').parse::<f64>().ok());
    asked
        .filter(|&count| count >= 1.0)
        .map_or(DEFAULT_MAX_RESULTS, |count| (count as usize).min(MAX_RESULTS))
}
