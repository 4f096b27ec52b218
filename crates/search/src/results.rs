use crate::{Confidence, Resolution, Signals, ToolId};

/// How far the best hit can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Match {
    Good,
    Weak,
    #[default]
    None,
}

impl Match {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Weak => "weak",
            Self::None => "none",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub tool: ToolId,
    /// From 0 to 1. It orders the hits of one query, and means nothing across queries.
    pub score: f32,
    /// Why a ranked search gave it that score.
    pub signals: Signals,
}

impl Hit {
    pub(crate) fn unranked(tool: ToolId, score: f32) -> Self {
        Self { tool, score, signals: Signals::default() }
    }
}

/// What kind of answer a query calls for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Best first.
    #[default]
    Ranked,
    /// Best first, out of this many that a pattern matches.
    Matched(usize),
    /// Asked for by name, so shown in full. Names that gave no single tool come with the reason.
    Selected(Vec<(String, Resolution)>),
    /// Every tool that passes a `+word` filter, shown by name alone.
    Listed,
    /// No tool has these required words.
    FilteredOut(Vec<String>),
    /// The query could not be run, for this reason.
    Invalid(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    pub form: Form,
    pub quality: Match,
    pub hits: Vec<Hit>,
    /// The catalog's language, if the query seems to be in another.
    pub retry_in: Option<&'static str>,
    /// How many of the first hits the query names exactly.
    pub named: usize,
    /// Whether an encoder had a part in the ranking.
    pub is_hybrid: bool,
    /// A ranked query with its abbreviations spelled out and its slips mended.
    pub read_as: String,
    pub confidence: Confidence,
}
