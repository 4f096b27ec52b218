//! Tells the model of tools that a search or the client has loaded, in the way of each [`Load`].

use std::sync::Arc;

use foldhash::HashSet;
use toolscout_search::{Answer, tidy};

use super::{Known, Load, Toolset};
use crate::{Kind, Outcome, Style, Target};

const NO_MATCH: &str = "No tool matches. Search again with other words, or go on without.";

/// The tools that the model has been told of, in the order of their first mention.
#[derive(Default)]
pub(crate) struct Loaded {
    order: Vec<Arc<str>>,
    names: HashSet<Arc<str>>,
}

impl Loaded {
    /// Whether it is new.
    pub fn insert(&mut self, tool: &Known) -> bool {
        let is_new = self.names.insert(tool.name.clone());
        self.order.extend(is_new.then(|| tool.name.clone()));
        is_new
    }

    pub fn contains(&self, tool: &Known) -> bool {
        self.names.contains(&tool.name)
    }

    pub(super) fn in_order(&self) -> impl Iterator<Item = &Arc<str>> {
        self.order.iter()
    }
}

impl Toolset {
    /// `outcome` as the backend takes it. Only under [`Load::Native`] does it keep its loads.
    pub fn delivered(&self, mut outcome: Outcome, loaded: &mut Loaded) -> Outcome {
        let is_search = outcome.style.is_search();
        outcome.style = Style::Function;
        if outcome.loads.is_empty() {
            if is_search && outcome.text.is_empty() {
                outcome.text = outcome.error_code.clone().unwrap_or_else(|| NO_MATCH.into());
            }
            return outcome;
        }
        let (found, gone) = self.resolve(&std::mem::take(&mut outcome.loads), loaded);
        if outcome.describes_loads && (self.load == Load::Native || !gone.is_empty()) {
            outcome.text.clear();
            outcome.describes_loads = false;
        }
        if self.load == Load::Native {
            outcome.loads = targets(&found);
        } else if !outcome.describes_loads {
            outcome.text += &self.describe(&found);
        }
        outcome.text = (outcome.text + &gone).trim_end().to_owned();
        outcome
    }

    /// What stands for the client's addition or removal of `targets`.
    pub fn changed(&self, is_addition: bool, asked: &[Target], loaded: &mut Loaded) -> Vec<Kind> {
        let (found, gone) = match is_addition {
            true => self.resolve(asked, loaded),
            false => {
                (asked.iter().flat_map(|target| self.find_all(target)).collect(), String::new())
            }
        };
        let told = match (self.load, is_addition) {
            _ if found.is_empty() => None,
            (Load::Native, true) => Some(Kind::Added(targets(&found))),
            (Load::Native, false) => Some(Kind::Removed(targets(&found))),
            (_, true) => Some(Kind::Text(self.describe(&found))),
            (_, false) => {
                Some(Kind::Text(no_longer(found.iter().map(|tool| tool.name.to_string()))))
            }
        };
        told.into_iter().chain((!gone.is_empty()).then_some(Kind::Text(gone))).collect()
    }

    /// The tools that are still there, and a line about those that are not.
    fn resolve(&self, targets: &[Target], loaded: &mut Loaded) -> (Vec<&Known>, String) {
        let (mut found, mut gone, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for target in targets {
            let tools = self.find_all(target);
            if tools.is_empty() {
                gone.push(self.name_of(target, Style::Function));
            }
            for tool in tools.into_iter().filter(|tool| seen.insert(&tool.name)) {
                loaded.insert(tool);
                found.push(tool);
            }
        }
        (found, no_longer(gone.into_iter()))
    }

    pub fn describe(&self, tools: &[&Known]) -> String {
        let (mut text, mut direct, mut servers) = (String::new(), Vec::new(), HashSet::default());
        for tool in tools {
            let entry = self.entry(tool);
            match entry.filter(|_| self.load == Load::Wrap) {
                Some(entry) => {
                    text.extend([Answer::tool(entry), tool.declared.examples_text(&tool.name)])
                }
                None => direct.push(&*tool.name),
            }
            text.extend(entry.filter(|_| servers.insert(&tool.server)).map(Answer::instructions));
        }
        if !direct.is_empty() {
            text += &format!(
                "Among your tools now, to be called directly: {}\n",
                tidy::one_line(&direct.join(", "))
            );
        }
        text
    }
}

fn targets(tools: &[&Known]) -> Vec<Target> {
    tools.iter().map(|tool| Target::named(&*tool.name)).collect()
}

fn no_longer(names: impl Iterator<Item = String>) -> String {
    match names.collect::<Vec<_>>().join(", ").as_str() {
        "" => String::new(),
        names => format!("No longer available, so do not call: {}\n", tidy::one_line(names)),
    }
}
