//! The clients' own tools, which a model needs in nearly every turn. `docs/proxy.md` lists them.

use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, SEARCH_TOOLS};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    // Claude Code
    "Agent", "AskUserQuestion", "Bash", "BashOutput", "Edit", "EnterPlanMode", "ExitPlanMode", "Glob",
    "Grep", "KillShell", "LS", "MultiEdit", "NotebookEdit", "Read", "Skill", "StructuredOutput", "Task",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite",
    "ToolSearch", "WebFetch", "WebSearch", "Write",
    // Codex
    "apply_patch", "exec", "exec_command", "request_user_input", "shell", "shell_command",
    "update_plan", "view_image", "wait", "write_stdin",
    // OpenCode, besides those that it spells as Claude Code does
    "codesearch", "list", "lsp", "patch", "question", "todoread",
    // Cline, Roo Code, Zed, Gemini CLI and Qwen Code
    "apply_diff", "ask_followup_question", "attempt_completion", "edit_file", "execute_command",
    "find_path", "grep_search", "list_directory", "list_files", "read_file", "replace",
    "replace_in_file", "run_shell_command", "search_files", "terminal", "write_file", "write_to_file",
];

pub(super) fn is_built_in(name: &str) -> bool {
    NAMES.iter().any(|built_in| built_in.eq_ignore_ascii_case(name))
}

/// Whether `name` is one of our gateway's three, behind whatever a client puts in front.
pub(super) fn is_gateway_tool(name: &str) -> bool {
    [SEARCH_TOOLS, CALL_READ_TOOL, CALL_TOOL].iter().any(|tool| ends_as(name, tool))
}

pub(super) fn ends_as(name: &str, tool: &str) -> bool {
    name.strip_suffix(tool).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('_'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_built_in() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/proxy.md");
        let manual = std::fs::read_to_string(manual).expect("the manual is in the repository");
        let unlisted = super::NAMES.iter().filter(|name| !manual.contains(&format!("`{name}`")));
        assert_eq!(unlisted.collect::<Vec<_>>(), Vec::<&&str>::new());
    }
}
