//! Search by meaning: a catalog's vectors, and what a query's have in common with them.

mod encoder;
mod sense;
mod texts;

use std::sync::Arc;

pub use encoder::{Encoder, Reading, Table, Vectors};

use self::encoder::add;
use self::texts::VIEWS;
use crate::Catalog;
use crate::rank::bm25::Bm25;
use crate::rank::vocabulary::TermId;
use crate::text::{is_latin, words};

pub(crate) struct Meaning {
    encoder: Arc<dyn Encoder>,
    /// [`VIEWS`] rows for each tool.
    views: Vectors,
    /// The mean of each tool's views.
    tools: Box<dyn Table>,
    topics: Vectors,
    servers: Vectors,
    server_of: Vec<u32>,
    /// Less their mean, which is what any lone word has in common with any other.
    words: Box<dyn Table>,
    terms: Vec<TermId>,
}

/// What to encode for `catalog`: each tool's views, then its words.
pub(crate) fn texts(catalog: &Catalog, bm25: &Bm25, is_multilingual: bool) -> Vec<String> {
    let views = catalog.entries().iter().flat_map(|entry| texts::views(entry, is_multilingual));
    let words = texts::words(bm25, is_multilingual).into_iter().map(|(_, word)| word.to_owned());
    views.chain(words).collect()
}

impl Meaning {
    /// `None` unless `vectors` are those of [`texts`].
    pub fn new(
        catalog: &Catalog,
        bm25: &Bm25,
        encoder: Arc<dyn Encoder>,
        mut vectors: Vectors,
    ) -> Option<Self> {
        let (width, tool_count) = (vectors.width, catalog.entries().len());
        let words = texts::words(bm25, encoder.is_multilingual());
        let terms: Vec<_> = words.into_iter().map(|(term, _)| term).collect();
        let word_rows = VIEWS * tool_count..vectors.scales.len();
        (width > 0 && !terms.is_empty() && word_rows.len() == terms.len()).then_some(())?;

        let sum = |rows: &mut dyn Iterator<Item = usize>, weight: f32| {
            let mut sum = vec![0.0; width];
            rows.for_each(|row| vectors.add_to(&mut sum, row, weight));
            sum
        };
        let (mut tools, mut servers, mut server_of) =
            (Vectors::new(width), Vectors::new(width), Vec::new());
        for (server, (_, ids)) in (0..).zip(catalog.servers()) {
            for id in ids.clone() {
                tools.push(&sum(&mut (VIEWS * id..VIEWS * (id + 1)), 1.0 / VIEWS as f32));
                server_of.push(server);
            }
            servers.push_direction(&mut sum(&mut ids.map(|id| VIEWS * id), 1.0));
        }
        let away_from_mean = sum(&mut word_rows.clone(), -1.0 / terms.len() as f32);
        let (mut words, mut centred) =
            (Vectors::new(width), Vec::with_capacity(terms.len() * width));
        for row in word_rows.clone() {
            let mut word = away_from_mean.clone();
            vectors.add_to(&mut word, row, 1.0);
            centred.extend_from_slice(&word);
            words.push_direction(&mut word);
        }
        let topics = topics(bm25, &terms, &centred, tool_count);

        vectors.scales.truncate(word_rows.start);
        vectors.integers.truncate(word_rows.start * width);
        vectors.integers.shrink_to_fit();
        let (tools, words) = (encoder.table(&tools), encoder.table(&words));
        Some(Self { encoder, views: vectors, tools, topics, servers, server_of, words, terms })
    }

    pub fn encoder(&self) -> &dyn Encoder {
        self.encoder.as_ref()
    }

    /// An English encoder sits out a query whose words in other scripts find more than it could.
    pub fn can_read(&self, query: &str, bm25: &Bm25) -> bool {
        let (mut readable, mut found_otherwise) = (0, 0);
        words(query, |word, _| {
            if !word.contains(char::is_alphabetic) {
            } else if self.encoder.is_multilingual() || word.contains(is_latin) {
                readable += 1;
            } else if bm25.vocabulary.of_word(word).is_some() {
                found_otherwise += 2;
            }
        });
        readable > found_otherwise
    }
}

/// Each tool's words, weighted as BM25 weighs them, as one direction.
fn topics(bm25: &Bm25, terms: &[TermId], words: &[f32], tool_count: usize) -> Vectors {
    let width = words.len() / terms.len();
    let mut by_tool = vec![Vec::new(); tool_count];
    for (row, &term) in (0_u32..).zip(terms) {
        let rarity = bm25.rarity(term);
        for posting in bm25.postings(term) {
            by_tool[posting.tool as usize].push((row, rarity * posting.strength));
        }
    }
    let mut topics = Vectors::new(width);
    for weighted in by_tool {
        let mut topic = vec![0.0; width];
        for (row, weight) in weighted {
            add(&mut topic, &words[row as usize * width..][..width], weight);
        }
        topics.push_direction(&mut topic);
    }
    topics
}

impl std::fmt::Debug for Meaning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Meaning").finish_non_exhaustive()
    }
}
