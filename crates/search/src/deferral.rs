use std::str::FromStr;

use toolscout_json::Raw;

use crate::{Catalog, estimate_tokens};

const DEFAULT_PERCENT: u8 = 10;

/// When tool definitions are kept out of the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deferral {
    #[default]
    Always,
    Never,
    /// Once the deferrable definitions reach this share of the context window.
    Auto {
        percent: u8,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no tool search mode: use true, false, auto, or auto:N with N from 0 to 100")]
pub struct InvalidDeferral(String);

impl FromStr for Deferral {
    type Err = InvalidDeferral;

    fn from_str(text: &str) -> Result<Self, InvalidDeferral> {
        match text.trim().to_ascii_lowercase().as_str() {
            "true" => Some(Self::Always),
            "false" => Some(Self::Never),
            "auto" => Some(Self::Auto { percent: DEFAULT_PERCENT }),
            other => other
                .strip_prefix("auto:")
                .and_then(|percent| percent.parse().ok())
                .filter(|&percent| percent <= 100)
                .map(|percent| Self::Auto { percent }),
        }
        .ok_or_else(|| InvalidDeferral(text.to_owned()))
    }
}

impl Deferral {
    /// Whether to defer, or `None` while that depends on tools that `catalog` does not have yet.
    pub fn decide(self, catalog: &Catalog, complete: bool, context_window: usize) -> Option<bool> {
        let percent = match self {
            Self::Always | Self::Auto { percent: 0 } => return Some(true),
            Self::Never => return Some(false),
            Self::Auto { percent } => usize::from(percent),
        };
        let threshold = context_window.saturating_mul(percent) / 100;
        let mut tokens = 0;
        for entry in catalog.entries().iter().filter(|entry| !entry.policy().always_load) {
            // Clients send a model these three and leave out the rest of a definition.
            let schema = Raw::compact(entry.tool().schema());
            let parts = [entry.name(), entry.tool().description(), &schema];
            tokens += parts.into_iter().map(estimate_tokens).sum::<usize>();
            if tokens >= threshold {
                return Some(true);
            }
        }
        complete.then_some(false)
    }
}
