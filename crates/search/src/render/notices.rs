//! What an answer says besides its hits.

use super::listing;
use crate::text::tidy;
use crate::{Catalog, Resolution, ToolId};

const MAX_NAMES: usize = 12;
const MAX_EXPLAINED_FAILURES: usize = 5;
const MAX_ERROR_CHARS: usize = 400;

/// How the error of a server that wants a login begins.
pub const LOGIN_NEEDED: &str = "login needed";

/// A server whose tools are missing from the catalog, or cannot be called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage {
    pub server: String,
    pub kind: OutageKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutageKind {
    Starting,
    Failed(String),
}

impl Outage {
    /// A line for each kind of outage. A server that is down must not look like a missing feature.
    pub fn describe(outages: &[Outage]) -> String {
        let mut text = String::new();
        let (mut starting, mut unexplained, mut explained) = (Vec::new(), Vec::new(), 0);
        for outage in outages {
            let server = tidy::one_line(&outage.server);
            match &outage.kind {
                OutageKind::Starting => starting.push(server),
                OutageKind::Failed(_) if explained == MAX_EXPLAINED_FAILURES => {
                    unexplained.push(server)
                }
                OutageKind::Failed(error) if error.starts_with(LOGIN_NEEDED) => {
                    text += &format!(
                        "Server {server} is waiting for the user; {}\n",
                        tidy::one_line(error)
                    );
                    explained += 1;
                }
                OutageKind::Failed(error) => {
                    let error = tidy::one_line(tidy::cut(error, MAX_ERROR_CHARS));
                    text +=
                        &format!("Server {server} failed, so its tools are unavailable: {error}\n");
                    explained += 1;
                }
            }
        }
        if !unexplained.is_empty() {
            text += &format!("Also failed: {}\n", listing(unexplained.iter(), MAX_NAMES));
        }
        if !starting.is_empty() {
            let servers = listing(starting.iter(), MAX_NAMES);
            text += &format!("Still starting, so not searched (try again shortly): {servers}\n");
        }
        text
    }
}

/// Says why `name` gave no single tool, and what it may have meant.
pub fn unresolved(catalog: &Catalog, name: &str, resolution: &Resolution) -> String {
    let names = |ids: &[ToolId]| listing(ids.iter().map(|&id| catalog[id].name()), MAX_NAMES);
    let shown = tidy::one_line(tidy::cut(name, 140));
    match resolution {
        Resolution::Ambiguous(ids) => {
            format!("\"{shown}\" is ambiguous. Use one of: {}", names(ids))
        }
        Resolution::Denied => format!("\"{shown}\" is denied by the user's toolscout config."),
        _ => match names(&catalog.suggest(name)).as_str() {
            "" => format!("Unknown tool \"{shown}\". Search by keywords to find its name."),
            close => format!("Unknown tool \"{shown}\". Did you mean: {close}?"),
        },
    }
}
