use std::sync::{Arc, OnceLock};

use crate::meaning::{self, Meaning};
use crate::pattern::{self, Pattern};
use crate::query::MAX_SELECTED;
use crate::rank::fields::{Field, each_text};
use crate::rank::{Ranker, best};
use crate::text::fold;
use crate::text::language::CatalogLanguage;
use crate::{
    Catalog, Encoder, Entry, Form, Hit, Match, Query, Resolution, Results, ToolId, Vectors,
};

/// Answers queries over one catalog. What ranking needs is built on first use.
#[derive(Debug)]
pub struct Index {
    catalog: Arc<Catalog>,
    ranker: OnceLock<Ranker>,
    meaning: OnceLock<Meaning>,
    language: OnceLock<Option<CatalogLanguage>>,
}

impl Index {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        Self {
            catalog,
            ranker: OnceLock::new(),
            meaning: OnceLock::new(),
            language: OnceLock::new(),
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Does now what the first ranked search would otherwise wait for.
    pub fn prepare(&self) {
        self.ranker();
        self.catalog.aliases();
        self.language();
    }

    pub fn is_prepared(&self) -> bool {
        self.language.get().is_some()
    }

    /// The texts whose vectors [`add_meaning`](Self::add_meaning) takes.
    pub fn texts_for(&self, encoder: &dyn Encoder) -> Vec<String> {
        meaning::texts(&self.catalog, &self.ranker().bm25, encoder.is_multilingual())
    }

    /// Makes every later search hybrid. `vectors` are of length 1, one for each of the texts.
    pub fn add_meaning(&self, encoder: Arc<dyn Encoder>, vectors: Vectors) {
        if let Some(meaning) = Meaning::new(&self.catalog, &self.ranker().bm25, encoder, vectors) {
            self.meaning.set(meaning).ok();
        }
    }

    pub fn is_hybrid(&self) -> bool {
        self.meaning.get().is_some()
    }

    fn ranker(&self) -> &Ranker {
        self.ranker.get_or_init(|| Ranker::new(&self.catalog))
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
            Query::Ranked { required, text } if required.is_empty() => {
                self.rank(text, "", None, limit)
            }
            Query::Ranked { required, text } => match self.having(required) {
                tools if tools.is_empty() => {
                    Results { form: Form::FilteredOut(required.clone()), ..Results::default() }
                }
                tools if text.is_empty() => certain(Form::Listed, tools),
                tools => {
                    // `+github` means that server before another's tool with the word in its name.
                    let is_server = |word: &&String| {
                        self.catalog
                            .servers()
                            .any(|(server, _)| server.name.eq_ignore_ascii_case(word))
                    };
                    let servers: String =
                        required.iter().filter(is_server).map(|word| format!(" {word}")).collect();
                    self.rank(text, &servers, Some(&tools), limit)
                }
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
        let hits = best(matches.into_iter(), limit, 0.0)
            .into_iter()
            .map(|(id, score)| Hit::unranked(id, score));
        Ok(Results { form, quality, hits: hits.collect(), ..Results::default() })
    }

    fn rank(
        &self,
        text: &str,
        more_words: &str,
        among: Option<&[ToolId]>,
        limit: usize,
    ) -> Results {
        if text.is_empty() {
            return invalid("The query is empty. Say in a few words what you need to do.".into());
        }
        let (ranker, meaning) = (self.ranker(), self.meaning.get());
        let mut ranking = ranker.rank(&[text, more_words].concat(), among, limit, meaning);
        let mut named = Vec::new();
        for mut ids in self.named_in(text) {
            ids.retain(|id| among.is_none_or(|tools| tools.contains(id)) && !named.contains(id));
            // Tools that share a name are told apart by the rest of the text.
            if ids.len() > 1 {
                ids = ranker
                    .rank(text, Some(&ids), ids.len(), None)
                    .hits
                    .iter()
                    .map(|hit| hit.tool)
                    .collect();
            }
            named.extend(ids);
        }
        if !named.is_empty() {
            ranking.hits.retain(|hit| !named.contains(&hit.tool));
            ranking.hits.splice(..0, named.iter().map(|&id| Hit::unranked(id, 1.0)));
            ranking.hits.truncate(limit.max(named.len().min(MAX_SELECTED)));
            ranking.quality = Match::Good;
        }
        let is_foreign = |language: &&CatalogLanguage| {
            language.differs_from(text, ranking.confidence.unknown_share >= 0.5)
        };
        Results {
            form: Form::Ranked,
            named: named.len(),
            quality: ranking.quality,
            retry_in: self.language().filter(is_foreign).map(CatalogLanguage::name),
            hits: ranking.hits,
            is_hybrid: ranking.is_hybrid,
            read_as: ranking.read_as,
            confidence: ranking.confidence,
        }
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
    let hits = tools.into_iter().map(|tool| Hit::unranked(tool, 1.0)).collect();
    Results { form, quality, hits, ..Results::default() }
}

/// A score for the most telling field of `entry` that `pattern` matches.
fn best_field(pattern: &Pattern, entry: &Entry) -> Result<Option<f32>, pattern::Error> {
    let mut best = pattern.is_match(entry.name()).map(|matches| matches.then_some(1.0));
    each_text(entry, |field, text| {
        // Fields come in falling order of worth, so the first match is the best.
        if matches!(best, Ok(None)) && field < Field::Choice {
            let score = 1.0 - field as usize as f32 / Field::COUNT as f32;
            best = pattern
                .check_time()
                .and(pattern.is_match(text))
                .map(|found| found.then_some(score));
        }
    });
    best
}
