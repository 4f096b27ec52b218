use std::fmt;
use std::sync::Arc;

use toolscout_search::{Answer, Entry, Form, signature};

use crate::Error;

/// What a search found. `to_string` gives it as compact text for a model.
///
/// ```
/// use toolscout::{Index, Match};
///
/// let index = Index::from_json(r#"[{"name": "send_email", "description": "Send an email"}]"#)?;
/// let results = index.search("send an email", 5)?;
/// assert_eq!((results.quality(), results.hits().len()), (Match::Good, 1));
/// assert!(results.to_string().starts_with("# send_email"));
/// assert_eq!(index.search("zebra", 5)?.quality(), Match::None);
/// # Ok::<(), toolscout::Error>(())
/// ```
#[derive(Clone)]
pub struct Results {
    hits: Vec<Hit>,
    quality: Match,
    source: Arc<dyn Answerable>,
}

/// Keeps what an answer is written from, for as long as one may be asked for.
pub(crate) trait Answerable: Send + Sync {
    fn answer(&self) -> Answer<'_>;
}

/// How far the best hit can be trusted. See [`Results`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// It is likely the tool that was meant.
    Good,
    /// There may be no tool for this.
    Weak,
    /// No tool seems to do this.
    None,
}

/// One tool that a search found. See [`ToolInfo`] for an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The tool.
    pub tool: ToolInfo,
    /// From 0 to 1. It orders the hits of one query, and means nothing across queries.
    pub score: f32,
}

/// A tool under its unique name. Cloning it is cheap.
///
/// ```
/// let index = toolscout::Index::from_json(
///     r#"{"servers": [{"name": "clock", "tools": [{"name": "now", "description": "Tell the time",
///         "inputSchema": {"properties": {"zone": {"type": "string"}}}}]}]}"#,
/// )?;
/// let results = index.search("select:now", 5)?;
/// let tool = &results.hits()[0].tool;
/// assert_eq!((tool.name(), tool.server(), tool.own_name()), ("clock__now", "clock", "now"));
/// assert_eq!(tool.description(), "Tell the time");
/// assert!(tool.input_schema().contains("zone") && tool.signature().contains("zone?: string"));
/// assert!(tool.json().starts_with(r#"{"name": "now""#));
/// assert!(!tool.is_read_only() && !tool.is_always_loaded());
/// # Ok::<(), toolscout::Error>(())
/// ```
#[derive(Clone)]
pub struct ToolInfo(pub(crate) Entry);

impl Results {
    pub(crate) fn new(source: impl Answerable + 'static) -> Result<Self, Error> {
        let Answer { catalog, results, max_results, .. } = source.answer();
        let count = match &results.form {
            Form::Invalid(why) => return Err(Error::Query(why.clone())),
            Form::Selected(_) | Form::Listed => usize::MAX,
            _ => max_results,
        };
        let hits = results.hits.iter().take(count);
        let hits =
            hits.map(|hit| Hit { tool: ToolInfo(catalog[hit.tool].clone()), score: hit.score });
        let quality = match results.quality {
            toolscout_search::Match::Good => Match::Good,
            toolscout_search::Match::Weak => Match::Weak,
            toolscout_search::Match::None => Match::None,
        };
        Ok(Self { hits: hits.collect(), quality, source: Arc::new(source) })
    }

    /// Best first.
    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }

    /// How far the best hit can be trusted.
    pub fn quality(&self) -> Match {
        self.quality
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source.answer().render())
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Results").field("hits", &self.hits).field("quality", &self.quality).finish()
    }
}

impl ToolInfo {
    /// `server__tool`, shortened or cleaned where a model API would refuse that.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Empty if it has no server.
    pub fn server(&self) -> &str {
        &self.0.server().name
    }

    /// The name in its definition.
    pub fn own_name(&self) -> &str {
        self.0.tool().name()
    }

    /// Its description, or its title where it has none.
    pub fn description(&self) -> &str {
        self.0.tool().description()
    }

    /// The JSON Schema of its arguments, as text.
    pub fn input_schema(&self) -> &str {
        self.0.tool().schema().text()
    }

    /// The same schema in the compact form that a model is shown.
    pub fn signature(&self) -> String {
        signature(self.0.tool().schema())
    }

    /// Its whole definition, as an MCP tool object.
    pub fn json(&self) -> &str {
        self.0.tool().definition().text()
    }

    /// Whether it is known to change nothing and to reach no open world.
    pub fn is_read_only(&self) -> bool {
        self.0.policy().read_only
    }

    /// Whether a model has it from the start, without a search.
    pub fn is_always_loaded(&self) -> bool {
        self.0.policy().always_load
    }
}

impl fmt::Debug for ToolInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ToolInfo").field(&self.name()).finish()
    }
}
