use std::sync::{Arc, OnceLock};

use crate::pattern::{self, Pattern};
use crate::query::MAX_SELECTED;
use crate::rank::best;
use crate::rank::bm25::Bm25;
use crate::rank::fields::{Field, each_text};
use crate::text::fold;
use crate::text::language::CatalogLanguage;
use crate::{Catalog, Entry, Form, Hit, Match, Query, Resolution, Results, ToolId};

/// A best hit that scores less, after the discount for words no tool has, is a weak match.
const GOOD_SCORE: f32 = 0.2;

/// Answers queries over one catalog. What ranking needs is built on first use.
#[derive(Debug)]
pub struct Index {
    catalog: Arc<Catalog>,
    bm25: OnceLock<Bm25>,
    language: OnceLock<Option<CatalogLanguage>>,
}

impl Index {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self { catalog, bm25: OnceLock::new(), language: OnceLock::new() }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Does now what the first ranked search would otherwise wait for.
    pub fn prepare(&self) {
        self.bm25();
        self.language();
    }

    pub fn is_prepared(&self) -> bool {
        self.language.get().is_some()
    }

    fn bm25(&self) -> &Bm25 {
        self.bm25.get_or_init(|| Bm25::new(&self.catalog))
    }

    fn language(&self) -> Option<&CatalogLanguage> {
        self.language.get_or_init(|| CatalogLanguage::of(&self.catalog)).as_ref()
    }

    /// At most `limit` hits, except that `select:` and a lone `+word` give all that they name.
    pub fn search(&self, query: &Query, limit: usize) -> Results {
        match query {
            Query::Select(names) => self.select(names),
            Query::Regex(pattern) => {
                self.matching(pattern, limit).unwrap_or_else(|error| invalid(error.to_string()))
            }
            Query::Ranked { required, text } if required.is_empty() => self.rank(text, None, limit),
            Query::Ranked { required, text } => match self.having(required) {
                tools if tools.is_empty() => {
                    Results { form: Form::FilteredOut(required.clone()), ..Results::default() }
                }
                tools if text.is_empty() => certain(Form::Listed, tools),
                tools => self.rank(text, Some(&tools), limit),
            },
        }
    }

    fn select(&self, names: &[String]) -> Results {
        if names.is_empty() || names.len() > MAX_SELECTED {
            return invalid(format!("select: takes 1 to {MAX_SELECTED} names, between commas."));
        }
        let mut tools = Vec::new();
        let mut unresolved = Vec::new();
        for name in names {
            match self.catalog.resolve(name) {
                Resolution::Tool(id) if tools.contains(&id) => {}
                Resolution::Tool(id) => tools.push(id),
                other => unresolved.push((name.clone(), other)),
            }
        }
        certain(Form::Selected(unresolved), tools)
    }

    /// The tools that have every word in their server's name or their own. A word that is a
    /// server's whole name puts that server's tools first.
    fn having(&self, required: &[String]) -> Vec<ToolId> {
        let required: Vec<_> = required.iter().map(|word| fold(word)).collect();
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for (server, ids) in self.catalog.servers() {
            let server = fold(&server.name);
            let tools = if required.contains(&server) { &mut own } else { &mut others };
            let lacking: Vec<_> = required.iter().filter(|word| !server.contains(*word)).collect();
            tools.extend(ids.filter(|&id| {
                let entry = &self.catalog[id];
                let has = |word| {
                    fold(entry.name()).contains(word) || fold(entry.tool().name()).contains(word)
                };
                lacking.iter().all(|&word| has(word))
            }));
        }
        own.append(&mut others);
        own
    }

    fn matching(&self, pattern: &str, limit: usize) -> Result<Results, pattern::Error> {
        let pattern = Pattern::new(pattern)?;
        let mut matches = Vec::new();
        for (id, entry) in self.catalog.entries().iter().enumerate() {
            matches.extend(best_field(&pattern, entry)?.map(|score| (id, score)));
        }
        let quality = if matches.is_empty() { Match::None } else { Match::Good };
        let form = Form::Matched(matches.len());
        Ok(Results { form, quality, hits: best(matches.into_iter(), limit), retry_in: None })
    }

    fn rank(&self, text: &str, among: Option<&[ToolId]>, limit: usize) -> Results {
        if text.is_empty() {
            return invalid("The query is empty. Say in a few words what you need to do.".into());
        }
        let mut scores = self.bm25().score(text);
        let named = self.named_in(text);
        // Tools that share a name keep their order by the rest of the text.
        for (position, ids) in named.iter().enumerate() {
            for &id in ids {
                if scores.by_tool[id] < 1.0 {
                    scores.by_tool[id] += (named.len() - position) as f32 + 1e-3;
                }
            }
        }
        let limit = limit.max(named.len());
        let mut hits = match among {
            // A tool that passes the filter is a hit even if it has none of the other words.
            Some(tools) => best(tools.iter().map(|&id| (id, scores.by_tool[id] + 1e-3)), limit),
            None => best(scores.by_tool.iter().copied().enumerate(), limit),
        };
        let quality = match hits.first() {
            None => Match::None,
            Some(hit) if hit.score > 1.0 => Match::Good,
            Some(hit) if hit.score * (1.0 - scores.unknown_share) >= GOOD_SCORE => Match::Good,
            Some(_) => Match::Weak,
        };
        hits.iter_mut().for_each(|hit| hit.score = hit.score.min(1.0));
        let retry_in = self
            .language()
            .filter(|language| language.differs_from(text, scores.unknown_share >= 0.5));
        Results { form: Form::Ranked, quality, hits, retry_in: retry_in.map(CatalogLanguage::name) }
    }

    /// For each exact name in `text`, in its order, the tools that have it.
    fn named_in(&self, text: &str) -> Vec<Vec<ToolId>> {
        let mut named = Vec::new();
        let candidates = text.split(|c: char| c.is_whitespace() || ",;()[]\"'`?!".contains(c));
        for name in
            std::iter::once(text).chain(candidates.map(|name| name.trim_end_matches(['.', ':'])))
        {
            // A tool called `search` or `fetch` is not named by every sentence with that word.
            let is_identifier = name.contains(['_', '-', '.'])
                || name.chars().skip(1).any(char::is_uppercase)
                    && name.contains(char::is_lowercase);
            let found = match (is_identifier || name == text).then(|| self.catalog.resolve(name)) {
                Some(Resolution::Tool(id)) => vec![id],
                Some(Resolution::Ambiguous(ids)) => ids,
                _ => continue,
            };
            if !named.contains(&found) {
                named.push(found);
            }
        }
        named
    }
}

fn invalid(reason: String) -> Results {
    Results { form: Form::Invalid(reason), ..Results::default() }
}

fn certain(form: Form, tools: Vec<ToolId>) -> Results {
    let quality = if tools.is_empty() { Match::None } else { Match::Good };
    let hits = tools.into_iter().map(|tool| Hit { tool, score: 1.0 }).collect();
    Results { form, quality, hits, retry_in: None }
}

/// A score for the most telling field of `entry` that `pattern` matches.
fn best_field(pattern: &Pattern, entry: &Entry) -> Result<Option<f32>, pattern::Error> {
    let mut best = pattern.is_match(entry.name()).map(|matches| matches.then_some(1.0));
    each_text(entry, |field, text| {
        // Fields come in falling order of worth, so the first match is the best.
        if let Ok(None) = best {
            let score = 1.0 - field as usize as f32 / Field::COUNT as f32;
            best = pattern
                .check_time()
                .and(pattern.is_match(text))
                .map(|found| found.then_some(score));
        }
    });
    best
}
