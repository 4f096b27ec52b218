//! The searches that toolscout runs for the model.

use std::sync::Arc;

use foldhash::HashSet;
use toolscout_engine::{Engine, Found};
use toolscout_json::Object;
use toolscout_search::{Form, Match, PATTERN_TOO_COSTLY, Query, ToolId, inputs};

use crate::dialect::REGEX_SEARCH;
use crate::toolset::{Load, Toolset};
use crate::{Call, Dialect, Outcome, Style, Target};

const MAX_QUERY_CHARS: usize = 500;
const MAX_LIMIT: usize = 10_000;

pub(super) struct Searcher<'a> {
    pub engine: &'a Engine,
    pub toolset: &'a Toolset,
    pub removed: &'a HashSet<Arc<str>>,
}

impl Searcher<'_> {
    async fn find(&self, query: Query, limit: usize) -> Found {
        let (snapshot, catalog) = (self.toolset.snapshot.clone(), self.toolset.catalog());
        let mut found = self.engine.search_in(snapshot, Arc::new(query), limit).await;
        found.results.hits.retain(|hit| !self.removed.contains(catalog[hit.tool].name()));
        found
    }

    fn targets(&self, ids: impl IntoIterator<Item = ToolId>) -> Vec<Target> {
        ids.into_iter().map(|id| Target::named(self.toolset.catalog()[id].name())).collect()
    }

    /// The search that the client knows nothing of. It answers as the gateway does.
    pub async fn own(&self, call: &Call, arguments: &str) -> Outcome {
        let input = Object::parse(arguments).unwrap_or_default();
        let (query, limit) =
            match inputs::search(self.toolset.search.as_deref().unwrap_or_default(), &input) {
                Ok(asked) => asked,
                Err(usage) => return Outcome::error(&call.id, usage),
            };
        let mut found = self.find(Query::parse(&query), limit).await;
        let mut at_hand = Vec::new();
        if let Form::Selected(unknown) = &mut found.results.form {
            unknown.retain(|(name, _)| {
                self.toolset.named(name).map(|tool| at_hand.push(tool)).is_none()
            });
        }
        let (results, catalog) = (&found.results, self.toolset.catalog());
        let wraps = self.toolset.load == Load::Wrap;
        let (mut text, shown) = match wraps {
            true => found.answer().render_with_full_hits(),
            false => found.answer().render_without_signatures(),
        };
        let tools = shown.iter().filter_map(|&id| self.toolset.named(catalog[id].name()));
        if wraps || shown.is_empty() {
            text += "\n";
            text.extend(tools.map(|tool| tool.declared.examples_text(&tool.name)));
        } else {
            at_hand.extend(tools);
        }
        let text = (text + &self.toolset.describe(&at_hand)).trim().to_owned();
        let is_error = matches!(results.form, Form::Invalid(_));
        Outcome {
            is_error,
            loads: self.targets(shown),
            describes_loads: true,
            ..Outcome::new(&call.id, text)
        }
    }

    /// OpenAI's models ask for whole namespaces, or for tools in them, by path.
    fn at_paths(&self, call: &Call) -> Vec<Target> {
        let paths = Object::parse(&call.arguments).unwrap_or_default().strings("paths");
        let tools = paths.iter().flat_map(|path| {
            let (group, name) = path.split_once('.').unwrap_or((path, ""));
            let named = self.toolset.find_all(&Target { group: group.into(), name: name.into() });
            named.into_iter().chain(self.toolset.named(path))
        });
        let mut seen = HashSet::default();
        let tools = tools.filter(|tool| tool.is_deferred && seen.insert(&tool.name));
        tools.map(|tool| Target::named(&*tool.name)).collect()
    }

    /// The provider's search, whose result holds references and nothing else.
    pub async fn hosted(&self, call: &Call) -> Outcome {
        let outcome = Outcome { style: Style::HostedSearch, ..Outcome::new(&call.id, "") };
        let failed = |code: &str, text: String| match self.toolset.dialect {
            Dialect::Messages => {
                Outcome { is_error: true, error_code: Some(code.into()), text, ..outcome.clone() }
            }
            // OpenAI's result has no place for an error, and the model must see what the client will echo.
            _ => outcome.clone(),
        };
        if let loads @ [_, ..] = &self.at_paths(call)[..] {
            return Outcome { loads: loads.to_vec(), ..outcome };
        }
        let (query, limit) = match hosted_input(call) {
            Ok(asked) => asked,
            Err(problem) => return failed("invalid_tool_input", problem),
        };
        let results = self.find(query, limit).await.results;
        let limit = match results.form {
            Form::Invalid(why) if why == PATTERN_TOO_COSTLY => {
                return failed("execution_time_exceeded", why);
            }
            Form::Invalid(why) => return failed("invalid_tool_input", why),
            Form::Selected(_) => MAX_LIMIT,
            _ if results.quality == Match::None => 0,
            _ => limit,
        };
        Outcome {
            loads: self.targets(results.hits.iter().take(limit).map(|hit| hit.tool)),
            ..outcome
        }
    }
}

fn hosted_input(call: &Call) -> Result<(Query, usize), String> {
    let input = Object::parse(&call.arguments).unwrap_or_default();
    let limit = match input.given("limit") {
        Some(limit) => inputs::count(limit)
            .filter(|limit| (1..=MAX_LIMIT).contains(limit))
            .ok_or_else(|| format!("limit must be from 1 to {MAX_LIMIT}."))?,
        None => inputs::DEFAULT_MAX_RESULTS,
    };
    if call.tool.name == REGEX_SEARCH {
        let pattern =
            input.str("pattern").or(input.str("query")).ok_or("pattern must be a string.")?;
        return Ok((Query::Regex(pattern.into_owned()), limit));
    }
    let paths = || Some(input.strings("paths").join(" ")).filter(|paths| !paths.is_empty());
    let query =
        input.str("query").map(String::from).or_else(paths).ok_or("query must be a string.")?;
    match query.chars().nth(MAX_QUERY_CHARS) {
        Some(_) => {
            Err(format!("The query is too long: the limit is {MAX_QUERY_CHARS} characters."))
        }
        None => Ok((Query::parse(&query), limit)),
    }
}
