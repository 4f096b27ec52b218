//! What ranking knows of each tool whatever the query.

use smallvec::SmallVec;

use super::bm25::Terms;
use super::fields::Field;
use super::need::Need;
use super::signals::{Signal, Signals};
use super::vocabulary::{TermId, Vocabulary};
use crate::text::glossary;

/// Its terms are inline, which spares each candidate two cache misses.
#[derive(Debug)]
pub(crate) struct Profile {
    /// The terms of its name, less those of its server's.
    name: SmallVec<[TermId; 8]>,
    server: SmallVec<[TermId; 4]>,
    /// The term that its description opens with, which is nearly always a verb.
    pub action: Option<TermId>,
    arguments: f32,
    siblings: f32,
    writes: bool,
    deletes: bool,
}

/// More arguments than this say no more about how general a tool is.
const MAX_ARGUMENTS: usize = 12;

impl Profile {
    pub fn new(terms: &Terms, vocabulary: &Vocabulary, server_size: usize) -> Self {
        let of =
            |wanted| terms.iter().filter(move |(_, field)| *field == wanted).map(|&(term, _)| term);
        let server: SmallVec<_> = of(Field::Server).collect();
        let name: SmallVec<_> = of(Field::Name).filter(|term| !server.contains(term)).collect();
        let stems = || name.iter().map(|&term| vocabulary.stem(term));
        Self {
            action: of(Field::Description).next(),
            arguments: (of(Field::ArgumentName).take(MAX_ARGUMENTS).count() as f32).ln_1p(),
            siblings: (server_size as f32).ln(),
            writes: stems().any(glossary::writes),
            deletes: stems().any(glossary::deletes),
            name,
            server,
        }
    }

    pub fn measure(&self, need: &Need, signals: &mut Signals) {
        let shared = |terms: &[TermId]| terms.iter().filter(|&&term| need.has(term)).count() as f32;
        let (in_name, in_server) = (shared(&self.name), shared(&self.server));
        let rest = need.words.len() as f32 - in_server;
        let overlap = 2.0 * in_name / (self.name.len() as f32 + rest).max(1.0);
        signals[Signal::Name] = overlap.min(1.0).powi(3);
        signals[Signal::ServerNamed] = in_server / self.server.len().max(1) as f32;
        signals[Signal::Arguments] = self.arguments;
        signals[Signal::Siblings] = self.siblings;
        signals[Signal::WritesUnasked] = f32::from(self.writes && need.is_question);
        signals[Signal::DeletesUnasked] = f32::from(self.deletes && !need.asks_to_delete);
    }
}
