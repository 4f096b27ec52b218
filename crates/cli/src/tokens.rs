//! What a catalog adds to every turn, for each way of loading it.

use toolscout_gateway::FixedTexts;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_search::{Catalog, Entry, Server, names, tidy};

pub const TOKENIZER: &str = "o200k_base";

/// Where Claude Code cuts a server's instructions.
const INSTRUCTION_CHARS: usize = 4096;

pub fn count_tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}

/// Every definition and every server's instructions, as a client without tool search sends them.
pub fn all_loaded(catalog: &Catalog) -> usize {
    catalog.entries().iter().map(tool_tokens).sum::<usize>() + all_instructions(catalog)
}

/// Claude Code's own search: a line for each name, the instructions, and always-loaded tools.
pub fn names_only(catalog: &Catalog) -> usize {
    let deferred = catalog.entries().iter().filter(|entry| !entry.policy().always_load);
    let names: String =
        deferred.flat_map(|entry| [names::CLIENT_PREFIX, entry.name(), "\n"]).collect();
    count_tokens(&names) + all_instructions(catalog) + always_loaded(catalog)
}

/// The gateway's three tools with their overview, its instructions, and always-loaded tools.
pub fn through_toolscout(catalog: &Catalog, overview_tokens: usize) -> usize {
    let texts = FixedTexts::new(catalog, overview_tokens);
    let fixed = texts.definitions(catalog).into_iter().map(|definition| {
        let tool = Object::parse(&definition).unwrap_or_default();
        let text = |key| tool.str(key).unwrap_or_default();
        as_sent(&text("name"), &text("description"), tool.get("inputSchema").unwrap_or(Raw::NULL))
    });
    fixed.sum::<usize>() + count_tokens(texts.instructions()) + always_loaded(catalog)
}

pub fn always_loaded(catalog: &Catalog) -> usize {
    catalog.entries().iter().filter(|entry| entry.policy().always_load).map(tool_tokens).sum()
}

pub fn tool_tokens(entry: &Entry) -> usize {
    as_sent(entry.name(), entry.tool().description(), entry.tool().schema())
}

pub fn instruction_tokens(server: &Server) -> usize {
    count_tokens(tidy::cut(&server.instructions, INSTRUCTION_CHARS))
}

fn all_instructions(catalog: &Catalog) -> usize {
    catalog.servers().map(|(server, _)| instruction_tokens(server)).sum()
}

/// Clients send a model these three parts of a tool, and keep the rest to themselves.
fn as_sent(name: &str, description: &str, schema: Raw<'_>) -> usize {
    let tool = ObjectWriter::new().string("name", name).string("description", description);
    count_tokens(&tool.raw("input_schema", schema.compact()).finish())
}
