use std::borrow::Cow;

use super::shown::Piece;
use super::{CALL_READ_TOOL, CALL_TOOL, Outage, estimate_tokens, listing, signature, unresolved};
use crate::text::tidy;
use crate::{Catalog, Entry, Form, Hit, Match, Results, ToolId};

const RUNNER_UP_CHARS: usize = 64;
const WEAK_RUNNERS_UP: usize = 7;
const WEAK_DESCRIPTION_CHARS: usize = 200;

/// A weak hit is shown in full only if that is this cheap, since it is likely not to be called.
const WEAK_HIT_TOKENS: usize = 150;
const MAX_SERVER_NAMES: usize = 40;

/// Every tool is named under `+server`, unless that would take this many answers' worth of tokens.
const LISTING_BUDGETS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnswerBudget {
    pub tokens: usize,
    /// Where descriptions and instructions are cut, outside `select:` answers.
    pub description_chars: usize,
}

impl Default for AnswerBudget {
    fn default() -> Self {
        Self { tokens: 1100, description_chars: 2048 }
    }
}

/// Search results as one block of text for a model.
pub struct Answer<'a> {
    pub catalog: &'a Catalog,
    pub results: &'a Results,
    /// How many hits to show in full, if the budget allows.
    pub max_results: usize,
    pub budget: AnswerBudget,
    pub outages: &'a [Outage],
}

impl Answer<'_> {
    /// How many hits past `max_results` an answer has use for.
    pub const RUNNERS_UP: usize = 10;

    /// One tool in full, as a call that went wrong gets it.
    pub fn tool(entry: &Entry) -> String {
        full_hit(entry, usize::MAX)
    }

    /// What `entry`'s server says of its tools, in full.
    pub fn instructions(entry: &Entry) -> String {
        instructions(entry, usize::MAX)
    }

    pub fn render(&self) -> String {
        self.render_with_full_hits().0
    }

    /// The text, and the tools that can be called from it without another search.
    pub fn render_with_full_hits(&self) -> (String, Vec<ToolId>) {
        let lead = self.lead();
        let outages = Outage::describe(self.outages);
        let room =
            self.budget.tokens.saturating_sub(estimate_tokens(&lead) + estimate_tokens(&outages));
        let (body, full) = match self.results.form {
            Form::Listed => (self.names(), Vec::new()),
            Form::Selected(_) => self.hits(usize::MAX, usize::MAX, usize::MAX),
            _ if self.results.quality == Match::Good => self.hits(
                self.max_results.max(self.results.named),
                room,
                self.budget.description_chars,
            ),
            _ => self.hits(1, room, WEAK_DESCRIPTION_CHARS.min(self.budget.description_chars)),
        };
        ([lead, body, outages].concat().trim_end().to_owned(), full)
    }

    /// The same for a model that gets the best hits as tools of its own, and so needs no signatures.
    pub fn render_without_signatures(&self) -> (String, Vec<ToolId>) {
        let hits = &self.results.hits;
        let (loaded, rest) = match self.results.form {
            Form::Listed => return self.render_with_full_hits(),
            Form::Selected(_) => hits.split_at(hits.len()),
            _ => hits.split_at(self.max_results.min(hits.len())),
        };
        let mut text = self.lead();
        text.extend((!rest.is_empty()).then_some("Not loaded (select:NAME loads one):\n"));
        text.extend(rest.iter().map(|hit| runner_up(&self.catalog[hit.tool])));
        (text + &Outage::describe(self.outages), loaded.iter().map(|hit| hit.tool).collect())
    }

    /// What the answer says before its hits.
    pub fn lead(&self) -> String {
        let results = self.results;
        let mut lines = match (&results.form, results.quality) {
            (Form::Invalid(reason), _) => vec![tidy::one_line(reason)],
            (Form::Selected(names), _) => {
                names.iter().map(|(name, why)| unresolved(self.catalog, name, why)).collect()
            }
            (Form::FilteredOut(words), _) => vec![format!(
                "No match: no server or tool name has \"{}\". Search without the +.",
                tidy::cut(&tidy::one_line(&words.join("\" and \"")), 140)
            )],
            (Form::Matched(0), _) => vec!["No match for the pattern. Try keywords.".into()],
            (Form::Matched(all), _) if *all > results.hits.len() => {
                vec![format!("{all} tools match; these are the first {}.", results.hits.len())]
            }
            (_, Match::None) => {
                vec!["No match: no tool here seems to do this. Try other words once, or +server to list a server's tools.".into()]
            }
            (_, Match::Weak) => vec![
                "Weak match: there may be no tool for this. These are the closest; if none fits, try other words once, then go on without."
                    .into(),
            ],
            (_, Match::Good) => Vec::new(),
        };
        if let Some(language) = results.retry_in {
            lines.push(format!(
                "The tools are described in {language}: search again in {language}."
            ));
        }
        if results.hits.is_empty() && !matches!(results.form, Form::Selected(_)) {
            let servers = self
                .catalog
                .servers()
                .filter(|(server, ids)| !ids.is_empty() && !server.name.is_empty());
            let names: Vec<_> = servers.map(|(server, _)| tidy::one_line(&server.name)).collect();
            if !names.is_empty() {
                lines.push(format!("Servers: {}", listing(names.iter(), MAX_SERVER_NAMES)));
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    /// Up to `most` hits in full and the rest a line each, within `room` tokens.
    fn hits(&self, most: usize, room: usize, chars: usize) -> (String, Vec<ToolId>) {
        let is_good = self.results.quality == Match::Good;
        let shown = match self.results.quality {
            Match::Good => most.saturating_add(Self::RUNNERS_UP),
            _ => self.max_results.max(most.saturating_add(WEAK_RUNNERS_UP)),
        };
        let hits = &self.results.hits[..shown.min(self.results.hits.len())];
        let line = |hit: &Hit| {
            let entry = &self.catalog[hit.tool];
            entry.shown().line.get_or_init(|| runner_up(entry).into())
        };
        let lines: Vec<_> = hits.iter().map(line).collect();
        // Every hit is at least named, so its line is paid for first.
        let mut spent: usize = lines.iter().map(|line| line.cost.tokens()).sum();
        spent += estimate_tokens(MORE);

        let (mut text, mut rest, mut full) = (String::new(), String::new(), Vec::<ToolId>::new());
        for (rank, (&Hit { tool, .. }, line)) in hits.iter().zip(&lines).enumerate() {
            let entry = &self.catalog[tool];
            if rank < most && (rank == 0 || spent < room) {
                let block = self.in_full(entry, chars);
                let is_new_server =
                    full.iter().all(|&id| self.catalog[id].server().name != entry.server().name);
                let about = (is_good && is_new_server).then(|| instructions(entry, chars));
                let about = about.unwrap_or_default();
                let cost = block.cost.and(&about).tokens();
                let with_block = (spent + cost).saturating_sub(line.cost.tokens());
                let fits =
                    if is_good { rank == 0 || with_block <= room } else { cost <= WEAK_HIT_TOKENS };
                if fits {
                    text.extend([&*block.text, &about]);
                    spent = with_block;
                    full.push(tool);
                    continue;
                }
            }
            rest += &line.text;
        }
        if !rest.is_empty() {
            text.extend([MORE, &rest]);
        }
        (text, full)
    }

    /// Only the usual form is kept, which is that of a good match.
    fn in_full<'e>(&self, entry: &'e Entry, chars: usize) -> Cow<'e, Piece> {
        let write = || Piece::from(full_hit(entry, chars));
        let is_usual = chars == self.budget.description_chars;
        match is_usual.then(|| entry.shown().in_full.get_or_init(|| (chars, write()))) {
            Some((cut_at, kept)) if *cut_at == chars => Cow::Borrowed(kept),
            _ => Cow::Owned(write()),
        }
    }

    fn names(&self) -> String {
        let mut room = self.budget.tokens.saturating_mul(LISTING_BUDGETS);
        let names = || self.results.hits.iter().map(|hit| self.catalog[hit.tool].name());
        let fitting = names().take_while(|name| {
            room = room.saturating_sub(estimate_tokens(name) + 1);
            room > 0
        });
        let most = fitting.count();
        let hint = if most < names().len() { "; add words to narrow the list" } else { "" };
        format!("Tools (select:NAME shows one{hint}): {}\n", listing(names(), most))
    }
}

const MORE: &str = "More (select:NAME shows the signature):\n";

fn full_hit(entry: &Entry, chars: usize) -> String {
    let caller = if entry.policy().read_only { CALL_READ_TOOL } else { CALL_TOOL };
    let caller = entry.policy().caller.as_deref().unwrap_or(caller);
    let description = excerpt(entry.tool().description(), chars, entry);
    ["# ", entry.name(), " (", caller, ")\n", &description, &signature(entry.tool().schema())]
        .concat()
}

fn instructions(entry: &Entry, chars: usize) -> String {
    match excerpt(&entry.server().instructions, chars, entry).as_str() {
        "" => String::new(),
        text => format!("Instructions from {}:\n{text}", tidy::one_line(&entry.server().name)),
    }
}

fn excerpt(text: &str, chars: usize, entry: &Entry) -> String {
    let start = tidy::cut(text, chars);
    let mut block = tidy::indented(start);
    if !text[start.len()..].trim().is_empty() {
        block += &format!("(cut; select:{} shows all)\n", entry.name());
    }
    block
}

fn runner_up(entry: &Entry) -> String {
    match tidy::gist(entry.tool().description(), RUNNER_UP_CHARS).as_str() {
        "" => format!("- {}\n", entry.name()),
        gist => ["- ", entry.name(), ": ", gist, "\n"].concat(),
    }
}
