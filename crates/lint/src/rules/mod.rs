//! One file for each kind of fault.

mod consistency;
mod hidden;
mod hints;
mod names;
mod schemas;
mod twins;
mod wording;

use toolscout_search::Server;

use crate::{Findings, Subject};

pub(crate) fn check(server: &Server, tools: &[Subject], findings: &mut Findings<'_>) {
    hidden::check(server, tools, findings);
    names::check(server, tools, findings);
    wording::check(server, tools, findings);
    for tool in tools {
        schemas::check(tool, findings);
        hints::check(tool, findings);
    }
    consistency::check(server, tools, findings);
    twins::check(tools, findings);
}
