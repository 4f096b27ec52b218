//! Checks what the gateway costs in tokens on real catalogs.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::catalog::{Catalog, DATA_SETS, REPLAY, read_queries};
use crate::gateway::{self, FIXED_TOOLS, Gateway, SEARCH};
use crate::mcp_client::McpClient;
use crate::sandbox::Sandbox;
use crate::token_count::{start_tokens, tokens};
use crate::workspace::Profile;

const BUDGET: usize = 1000;

pub fn run(data: &Path) -> Result<()> {
    let queries = read_queries(data)?;
    Profile::Debug.build(&[gateway::PACKAGE, REPLAY])?;
    let mut within_budget = true;
    for name in DATA_SETS {
        let catalog = Catalog::read(data, name)?;
        let sandbox = Sandbox::new()?;
        let servers = catalog.mock_servers(&sandbox, Profile::Debug)?;
        let gateway = Gateway::over(&sandbox, Profile::Debug, &servers)?;
        gateway.warm_cache(&sandbox)?;
        let mut client = McpClient::connect(&mut gateway.command(&sandbox, "serve"))?;

        let start = fixed_start(&mut client)?;
        println!("{name}, {} tools on {} servers", catalog.tool_count(), servers.len());
        println!("  start: {start} tokens");
        within_budget &= start <= BUDGET;

        if name == "popular" {
            let answer = |query| Ok(tokens(&client.call(SEARCH, json!({"query": query}))?.value));
            let mut sizes = queries.iter().map(answer).collect::<Result<Vec<_>>>()?;
            sizes.sort_unstable();
            let count = sizes.len();
            let mean = sizes.iter().sum::<usize>().div_ceil(count);
            let (median, max) = (sizes[count / 2], sizes[count - 1]);
            println!("  {count} search answers: mean {mean}, median {median}, max {max} tokens");
            within_budget &= mean <= BUDGET;
        }
    }
    ensure!(within_budget, "a start or the mean answer is above {BUDGET} tokens");
    Ok(())
}

/// The start without the always-loaded tools.
fn fixed_start(client: &mut McpClient) -> Result<usize> {
    let mut tools = client.list_tools()?.value;
    tools.retain(|tool| FIXED_TOOLS.contains(&tool.name.as_str()));
    ensure!(tools.len() == FIXED_TOOLS.len(), "the list lacks some of {FIXED_TOOLS:?}");
    Ok(start_tokens(&tools, &client.instructions))
}
