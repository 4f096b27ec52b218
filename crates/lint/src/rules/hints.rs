//! Read-only hints that are absent, or that a tool's name belies.

use crate::vocabulary::{ACTS, READS, WRITES, is_verb};
use crate::{Findings, Rule, Subject};

pub(super) fn check(tool: &Subject, findings: &mut Findings<'_>) {
    let terms = &tool.name_terms;
    let Some(at) = terms.iter().position(|term| is_verb(term)) else { return };
    // As in get_or_create_user and find_and_replace. In get_commit, the second verb is a noun.
    let has_second_act = || {
        let name = tool.name().replace("Or", "_or_").replace("And", "_and_").replace('-', "_");
        (name.contains("_or_") || name.contains("_and_"))
            && terms[at + 1..].iter().any(|term| WRITES.has(term) || ACTS.has(term))
    };
    let is_unmarked = tool.definition["annotations"].get("readOnlyHint").is_none()
        && tool.hint("destructiveHint") != Some(true);
    if is_unmarked && READS.has(&terms[at]) && !has_second_act() {
        findings.on(tool, Rule::MissingReadOnlyHint, "named like a read, but has no readOnlyHint");
    }
    if tool.hint("readOnlyHint") == Some(true)
        && WRITES.has(&terms[at])
        && !terms.iter().any(|term| READS.has(term))
    {
        findings.on(tool, Rule::WrongReadOnlyHint, "named like a write, but marked read-only");
    }
}
