//! A prepared model, loaded when it first has something to encode.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::ThreadPool;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};
use toolscout_search::{Encoder, Reading, Table, Vectors};

use crate::bert::Bert;
use crate::linear::{Linear, Scratch};
use crate::source::TOKENIZER;
use crate::vector_cache::VectorCache;
use crate::weights::Weights;
use crate::{Error, Pace};

const MAX_QUERY_TOKENS: usize = 128;

/// English-only models have some 30,000 tokens; those for many languages have over 100,000.
const MULTILINGUAL_TOKENS: usize = 100_000;

/// How SentencePiece marks the start of a word, and WordPiece the rest of one.
const WORD_START: char = '▁';
const WORD_REST: &str = "##";

pub struct Model {
    weights: Weights,
    pub(crate) cache: VectorCache,
    loaded: OnceLock<Result<Loaded, String>>,
    lane: Arc<ThreadPool>,
}

pub(crate) struct Loaded {
    pub bert: Bert,
    tokenizer: Tokenizer,
    marks_word_starts: bool,
}

impl Model {
    pub(crate) fn open(path: &Path) -> Result<Arc<Self>, Error> {
        let weights = Weights::open(path)?;
        let cache =
            VectorCache { path: path.with_extension("vectors"), width: weights.shape.hidden_size };
        Ok(Arc::new(Self {
            weights,
            cache,
            loaded: OnceLock::new(),
            lane: Pace::Full.lane()?.into(),
        }))
    }

    /// Runs `work` on the thread that encodes queries, which spares it a switch for each.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        self.lane.spawn(work);
    }

    pub(crate) fn load(&self) -> Result<(), Error> {
        self.loaded().map(drop)
    }

    pub(crate) fn loaded(&self) -> Result<&Loaded, Error> {
        let load = || {
            let weights = self.weights.reopen()?;
            weights.verify()?;
            let tokenizer =
                tokenizers::from_json(weights.text(TOKENIZER)?).map_err(Error::inference)?;
            let marks_word_starts = tokenizer.token_to_id(&format!("{WORD_REST}s")).is_none();
            Ok::<_, Error>(Loaded { bert: Bert::load(&weights)?, tokenizer, marks_word_starts })
        };
        let loaded = self.loaded.get().unwrap_or_else(|| {
            self.lane.install(|| {
                self.loaded.get_or_init(|| {
                    load().map_err(|error| error.to_string()).inspect_err(|why| {
                        tracing::warn!(
                            "the model cannot be loaded, and will be prepared again: {why}"
                        );
                        self.weights.discard();
                    })
                })
            })
        });
        loaded.as_ref().map_err(Error::inference)
    }

    fn try_read(&self, text: &str) -> Result<Reading, Error> {
        let loaded = self.loaded()?;
        let tokens = loaded.tokens(text, MAX_QUERY_TOKENS)?;
        let states = self.lane.install(|| loaded.bert.states(&[&tokens]))?;
        let mut reading = Reading { states, ..Reading::default() };
        for token in tokens {
            let piece = loaded.tokenizer.id_to_token(token).unwrap_or_default();
            let (space, letters) =
                match (piece.strip_prefix(WORD_START), piece.strip_prefix(WORD_REST)) {
                    _ if piece.len() > 2 && piece.starts_with(['[', '<']) => (" ", ""),
                    (Some(letters), _) => (" ", letters),
                    (_, Some(letters)) => ("", letters),
                    _ => (if loaded.marks_word_starts { "" } else { " " }, piece.as_str()),
                };
            reading.text.extend([space, letters]);
            reading.ends.push(reading.text.len());
        }
        Ok(reading)
    }
}

impl Loaded {
    pub fn tokens(&self, text: &str, most: usize) -> Result<Vec<u32>, Error> {
        let truncation = TruncationParams::new(most.min(self.bert.shape.max_position_embeddings));
        let options = EncodeOptions::default().without_padding().with_truncation(truncation);
        let encodings = self.tokenizer.encode(text, &options).wait().map_err(Error::inference)?;
        let tokens = encodings.first().map(|encoding| encoding.ids().to_vec());
        Ok(tokens.filter(|tokens| !tokens.is_empty()).unwrap_or(vec![0]))
    }
}

impl Encoder for Model {
    fn is_multilingual(&self) -> bool {
        self.weights.shape.vocab_size > MULTILINGUAL_TOKENS
    }

    fn knows(&self, word: &str) -> bool {
        self.loaded().is_ok_and(|loaded| {
            let token =
                if loaded.marks_word_starts { &format!("{WORD_START}{word}") } else { word };
            loaded.tokenizer.token_to_id(token).is_some()
        })
    }

    fn read(&self, text: &str) -> Option<Reading> {
        self.try_read(text)
            .inspect_err(|error| tracing::debug!("cannot encode a query: {error}"))
            .ok()
    }

    fn table(&self, vectors: &Vectors) -> Box<dyn Table> {
        let biases = vec![0.0; vectors.scales.len()];
        let rows =
            self.lane.install(|| Linear::new(&vectors.integers, vectors.scales.clone(), biases));
        Box::new(Rows { rows, lane: self.lane.clone() })
    }
}

/// Comparing with many vectors is what a dense layer does.
struct Rows {
    rows: Linear,
    lane: Arc<ThreadPool>,
}

impl Table for Rows {
    fn products(&self, others: &[f32]) -> Option<Vec<f32>> {
        let mut products = Vec::new();
        self.lane
            .install(|| self.rows.apply(others, &mut products, &mut Scratch::default()))
            .ok()?;
        Some(products)
    }
}
