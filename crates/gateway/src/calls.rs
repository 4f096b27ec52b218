//! `tools/call`: the three fixed tools, and real tools called by name.

use std::sync::Arc;

use toolscout_engine::{Call, CallError, CallResult};
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::{Era, RpcError};
use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, Form, Resolution, SEARCH_TOOLS, inputs};

use crate::Gateway;
use crate::exchange::Exchange;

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
            params,
            ..Call::default()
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
        let input = match &decoded {
            Some(text) => Object::parse(text).ok(),
            None => call.arguments.and_then(Raw::as_object),
        };
        let input = input.unwrap_or_default();
        if call.name == SEARCH_TOOLS {
            let (query, max_results) =
                inputs::search(call.name, &input).map_err(CallError::Failed)?;
            let found = self.engine.search(&query, max_results).await;
            let is_invalid = matches!(found.results.form, Form::Invalid(_));
            return Ok(CallResult::text(&found.answer().render(), is_invalid));
        }
        let snapshot = self.engine.snapshot();
        let schema_of = |name: &str| match snapshot.catalog().resolve(name) {
            Resolution::Tool(id) => Some(snapshot.catalog()[id].tool().schema()),
            _ => None,
        };
        let (name, arguments) =
            inputs::call(call.name, &input, schema_of).map_err(CallError::Failed)?;
        // A long call must not keep an old catalog alive.
        drop(snapshot);
        self.engine.call(Call { name: name.trim(), arguments, ..call }).await
    }
}
