//! The three tools and the instructions, with the overview spread over their texts.

use toolscout_json::{Object, ObjectWriter};
use toolscout_search::inputs::{CALL_SCHEMA, SEARCH_SCHEMA, SEARCH_TEXT};
use toolscout_search::{
    CALL_READ_TOOL, CALL_TOOL, Catalog, SEARCH_TOOLS, Tool, estimate_tokens, overview, tidy,
};

/// Claude Code cuts each description, and the instructions, here.
const MAX_TEXT_BYTES: usize = 4096;
const MAX_RESULT_SIZE_CHARS: u64 = 500_000;

/// The estimate of the overview's tokens can be low for unusual names.
const SAFETY_PERCENT: usize = 10;

const CALL_READ_TEXT: &str = "Run a read-only tool from search_tools.";
const CALL_TEXT: &str = "Run any tool from search_tools.";
const INSTRUCTIONS: &str = "Many more tools are available: find them with search_tools, run them with call_read_tool or call_tool.";
const OVERVIEW_LEAD: &str = "Tools, named server__tool:\n";
const OVERVIEW_CONTINUED: &str = "\nMore tools for search_tools:\n";

/// The descriptions of the three tools, then the instructions. Clients show least of the last.
pub struct FixedTexts([String; 4]);

impl FixedTexts {
    pub fn new(catalog: &Catalog, budget: usize) -> Self {
        let mut texts =
            Self([SEARCH_TEXT, CALL_READ_TEXT, CALL_TEXT, INSTRUCTIONS].map(String::from));
        let bare = texts.definitions(catalog).concat() + INSTRUCTIONS + OVERVIEW_LEAD;
        let tokens = budget.saturating_sub(estimate_tokens(&bare));
        let mut tokens = tokens - tokens.saturating_mul(SAFETY_PERCENT) / 100;
        // Cutting between names wastes a little of each text.
        let overhead =
            texts.0.iter().map(|text| text.len() + OVERVIEW_CONTINUED.len() + 256).sum::<usize>();
        let bytes = texts.0.len() * MAX_TEXT_BYTES - overhead;
        let mut lines = overview(catalog, tokens, bytes);
        if SEARCH_TEXT.len() + OVERVIEW_LEAD.len() + lines.len() > MAX_TEXT_BYTES {
            tokens = tokens.saturating_sub(3 * estimate_tokens(OVERVIEW_CONTINUED));
            lines = overview(catalog, tokens, bytes);
        }
        texts.spread(lines.trim_end());
        texts
    }

    fn spread(&mut self, mut rest: &str) {
        for (position, text) in self.0.iter_mut().enumerate() {
            if rest.is_empty() {
                break;
            }
            text.push_str(if position == 0 { OVERVIEW_LEAD } else { OVERVIEW_CONTINUED });
            let fitting = &rest[..rest.floor_char_boundary(MAX_TEXT_BYTES - text.len())];
            let end = match fitting.rfind('\n').filter(|end| fitting.len() - end < 256) {
                _ if fitting.len() == rest.len() => rest.len(),
                Some(line_end) => line_end,
                None => fitting.rfind(' ').unwrap_or(fitting.len()),
            };
            text.push_str(&rest[..end]);
            rest = rest[end..].trim_start();
        }
    }

    pub fn instructions(&self) -> &str {
        &self.0[3]
    }

    pub fn definitions(&self, catalog: &Catalog) -> [String; 3] {
        let declared = catalog.entries().iter().filter_map(|entry| entry.tool().max_result_chars());
        let largest = declared.max().map(|chars| chars.min(MAX_RESULT_SIZE_CHARS));
        let tool = |name, description: &str, schema, annotations, max_result_chars| {
            ObjectWriter::new()
                .string("name", name)
                .string("description", description)
                .raw("inputSchema", schema)
                .raw("annotations", annotations)
                .raw("_meta", Tool::pinned_meta(&Object::default(), max_result_chars))
                .finish()
        };
        let read_only = r#"{"readOnlyHint":true}"#;
        [
            tool(SEARCH_TOOLS, &self.0[0], SEARCH_SCHEMA, read_only, None),
            tool(CALL_READ_TOOL, &self.0[1], CALL_SCHEMA, read_only, largest),
            tool(CALL_TOOL, &self.0[2], CALL_SCHEMA, r#"{"destructiveHint":true}"#, largest),
        ]
    }
}

/// The servers' own instructions, for when every tool is loaded and no search will carry them.
pub fn servers_instructions(catalog: &Catalog) -> String {
    let servers = catalog
        .servers()
        .filter(|(server, tools)| !tools.is_empty() && !server.instructions.trim().is_empty());
    let mut texts: Vec<_> = servers
        .map(|(server, _)| {
            format!("{}:\n{}", tidy::one_line(&server.name), tidy::indented(&server.instructions))
        })
        .collect();
    // Short texts leave their unused share to the long ones.
    texts.sort_by_key(String::len);
    let mut joined = String::new();
    for (position, text) in texts.iter().enumerate() {
        let share = (MAX_TEXT_BYTES - joined.len()) / (texts.len() - position);
        if let Some(share) = share.checked_sub(1) {
            joined.extend([text[..text.floor_char_boundary(share)].trim_end(), "\n"]);
        }
    }
    joined
}
