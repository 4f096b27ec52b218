//! The two tools that the loop answers itself.

use std::collections::HashSet;

use futures_util::future::join_all;
use toolscout_json::Raw;
use toolscout_llm::{Load, Outcome, Target};
use toolscout_search::{Answer, Form, Outage, SEARCH_TOOLS, inputs};

use super::Shared;
use crate::toolbox::parse_arguments;
use crate::{Message, Output};

impl Shared {
    pub async fn search(&self, id: &str, arguments: &str, load: Load) -> (Outcome, Message) {
        let input = parse_arguments(arguments).ok().and_then(Raw::as_object).unwrap_or_default();
        let (query, limit) = match inputs::search(SEARCH_TOOLS, &input) {
            Ok(asked) => asked,
            Err(usage) => {
                let message = Message::Search { query: arguments.to_owned(), loaded: Vec::new() };
                return (Outcome::error(id, usage), message);
            }
        };
        let found = self.toolbox.engine().search(&query, limit).await;
        let (catalog, wraps) = (found.snapshot.catalog(), load == Load::Wrap);
        let (mut text, ids) = match wraps {
            true => found.answer().render_with_full_hits(),
            false => found.answer().render_without_signatures(),
        };
        let (entries, mut servers) = (ids.iter().map(|&id| &catalog[id]), HashSet::new());
        let undescribed =
            entries.clone().filter(|entry| !wraps && servers.insert(&entry.server().name));
        text.extend(undescribed.map(Answer::instructions));
        let loaded: Vec<_> = entries.map(|entry| entry.name().to_owned()).collect();
        let mut outcome = Outcome::new(id, text);
        outcome.is_error = matches!(found.results.form, Form::Invalid(_));
        (outcome.loads, outcome.describes_loads) =
            (loaded.iter().map(Target::named).collect(), wraps);
        (outcome, Message::Search { query: query.into_owned(), loaded })
    }

    /// A start that has timed out goes on for a while, so this waits for the failed servers too.
    pub async fn wait_for_servers(&self) -> Output {
        let engine = self.toolbox.engine();
        let late = engine.pool().servers().iter().filter(|server| server.status().listed.is_none());
        join_all(late.map(|server| server.lease(None))).await;
        match Outage::describe(&engine.outages()).as_str() {
            "" => "Every server is ready, and its tools are among yours.".into(),
            outages => Output::error(outages.trim_end()),
        }
    }
}
