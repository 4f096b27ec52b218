//! The backend's `tools`.

use std::sync::Arc;

use foldhash::HashSet;
use toolscout_json::{ObjectWriter, array};
use toolscout_search::inputs::{CALL_SCHEMA, SEARCH_SCHEMA, SEARCH_TEXT};
use toolscout_search::{estimate_tokens, overview};

use super::{Known, Load, Loaded, Toolset};
use crate::dialect::{Listing, marker};
use crate::{Declared, Dialect, Style};

const WRAPPER_TEXT: &str = "Run a tool that a search has found. Give its name, and its arguments as its signature has them.";
const OVERVIEW_LEAD: &str = "Tools to find, by server:\n";

impl Toolset {
    /// Writes the tools that the backend is always shown.
    pub(super) fn list(&mut self, overview_tokens: usize) {
        let (wire, catalog) = (self.dialect.wire(), self.snapshot.catalog());
        let with_overview = |text: &str| {
            let fixed = [text, WRAPPER_TEXT, SEARCH_SCHEMA, CALL_SCHEMA, OVERVIEW_LEAD].concat();
            let lines = overview(
                catalog,
                overview_tokens.saturating_sub(estimate_tokens(&fixed)),
                usize::MAX,
            );
            let lead = if lines.is_empty() { "" } else { OVERVIEW_LEAD };
            // Tools of no server have a line that starts with its colon.
            [text, lead, lines.replace("\n: ", "\n").trim_start_matches(": ")].concat()
        };
        let mut own = Vec::new();
        if let Some(name) = &self.search {
            own.push(Declared::function(name, &with_overview(SEARCH_TEXT), SEARCH_SCHEMA));
        }
        own.extend(
            self.wrapper.iter().map(|name| Declared::function(name, WRAPPER_TEXT, CALL_SCHEMA)),
        );
        // A cache breakpoint on a tool that we hold back moves to the end of those that are left.
        let mut held_back =
            self.tools.iter().rev().filter(|tool| tool.is_deferred).map(|tool| &tool.declared);
        let marker = held_back.find_map(|tool| marker(&tool.json));
        if let Some((last, marker)) = own.last_mut().zip(marker) {
            last.json = ObjectWriter::new().raw("cache_control", marker).finish();
        }

        let mut fixed = Vec::new();
        for tool in self.tools.iter().filter(|tool| !tool.is_deferred) {
            fixed.push((
                tool.name.clone(),
                match tool.declared.style {
                    // Anthropic's search shows nothing of deferred tools, so that they can change freely.
                    Style::HostedSearch if self.dialect == Dialect::Responses => {
                        let described = Declared {
                            description: with_overview(&tool.declared.description),
                            ..tool.declared.clone()
                        };
                        wire.write_tool(&described, Listing::loaded(&tool.name))
                    }
                    _ => self.definition(tool),
                },
            ));
        }
        self.is_plain = !self.defers
            && fixed.iter().zip(&self.tools).all(|((_, json), tool)| {
                *json == tool.declared.json && tool.declared.group.is_none()
            });
        fixed.extend(
            own.iter()
                .map(|tool| (Arc::from(""), wire.write_tool(tool, Listing::loaded(&tool.name)))),
        );
        if self.load == Load::Native && self.dialect == Dialect::Messages {
            for tool in self.tools.iter().filter(|tool| tool.is_deferred) {
                let listing = Listing { is_deferred: true, ..Listing::loaded(&tool.name) };
                fixed.push((tool.name.clone(), wire.write_tool(&tool.declared, listing)));
            }
        }
        self.fixed = fixed;
    }

    /// `tool` as an ordinary one of the backend's.
    pub fn definition(&self, tool: &Known) -> String {
        let folds_examples = self.defers && self.load != Load::Native;
        let listing = Listing { folds_examples, ..Listing::loaded(&tool.name) };
        self.dialect.wire().write_tool(&tool.declared, listing)
    }

    /// The backend's `tools`, or `None` if there are none.
    pub fn listed(&self, loaded: &Loaded, removed: &HashSet<Arc<str>>) -> Option<String> {
        let appends = self.load == Load::Append;
        let stays = |name: &Arc<str>| !appends || !removed.contains(name);
        let found = loaded.in_order().filter(|name| appends && stays(name));
        let found = found.filter_map(|name| self.named(name)).filter(|tool| tool.is_deferred);
        let found: Vec<_> = found.map(|tool| self.definition(tool)).collect();
        let fixed = self.fixed.iter().filter(|(name, _)| stays(name)).map(|(_, json)| json);
        Some(array(fixed.chain(&found))).filter(|tools| tools != "[]")
    }
}
