//! The manual and `--help` against the binary.

mod checker;
mod page;

use std::fs;
use std::path::{Path, PathBuf};

use self::checker::Checker;
use self::page::{Page, commands_in};
use crate::harness::*;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn spans_of(page: &str) -> Vec<String> {
    Page::parse(&fs::read_to_string(root().join(page)).unwrap()).spans
}

#[test]
fn every_command_config_and_link_in_the_manual_is_sound() {
    let (checker, mut faults, mut pages) = (Checker::new(), Vec::new(), 0);
    for folder in ["", "docs", "eval", "examples"].map(|folder| root().join(folder)) {
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|it| it == "md")) {
            let found = checker.faults(&fs::read_to_string(&file).unwrap(), &folder);
            faults.extend(found.iter().map(|fault| format!("{}: {fault}", file.display())));
            pages += 1;
        }
    }
    assert!(pages > 10 && faults.is_empty(), "{pages} pages\n{}", faults.join("\n"));
}

#[test]
fn each_kind_of_mistake_is_caught() {
    let checker = Checker::new();
    for page in [
        "```sh\nKEY=1 toolscout serve \\\n  --htpp 80 # comment\n```",
        "```sh\necho | toolscout serve --tool-search sometimes\n```",
        "Run `toolscout frobnicate`.",
        "| a |\n|---|\n| `model pull [--limit N]` |",
        "```json\n{\"toolscout\": {\"permissions\": {\"denny\": []}}}\n```",
        "```json\n{\"mcpServers\": {\"a\": {\"command\": \"toolscout\", \"args\": [\"srve\"]}}}\n```",
        "```json\n{\"query\": }\n```",
        "```toml\n[mcp_servers.a]\nargs = 1\n```",
        "[gone](gone.md)",
        "[gone](commands.md#gone)",
    ] {
        assert_eq!(checker.faults(page, &root().join("docs")).len(), 1, "{page}");
    }
}

#[test]
fn every_command_has_sound_examples_and_a_place_in_the_manual() {
    let (checker, spans) = (Checker::new(), spans_of("docs/commands.md"));
    for (command, help) in checker.helps.iter().filter(|(command, _)| *command != "model") {
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{help}"));
        assert!(!commands_in(examples).is_empty(), "{help}");
        assert_eq!(checker.in_script(examples), [""; 0]);
        assert!(spans.iter().any(|span| span.starts_with(command)), "{command} is not listed");
    }
}

#[test]
fn every_lint_rule_is_explained() {
    let refusal = Sandbox::new().run(&["lint", "--allow", "?"]).expect_code(2).stderr;
    let (_, rules) = refusal.split_once("possible values: ").unwrap();
    let spans = spans_of("docs/lint.md");
    for rule in rules.split(']').next().unwrap().split(',').map(str::trim) {
        assert!(spans.iter().any(|span| span == rule), "{rule}");
    }
}

#[test]
fn completions_and_man_pages_cover_every_command() {
    let (sandbox, checker) = (Sandbox::new(), Checker::new());
    let folder = sandbox.path("man1");
    sandbox.run(&["man", "--out", folder.to_str().unwrap()]).expect_code(0);
    let scripts = ["bash", "zsh", "fish", "powershell", "elvish"]
        .map(|shell| sandbox.run(&["completions", shell]).expect_code(0).stdout);
    for command in checker.helps.keys().filter(|command| !command.is_empty()) {
        let page = folder.join(format!("toolscout-{}.1", command.replace(' ', "-")));
        assert_mentions(&fs::read_to_string(page).unwrap(), &[".SH SYNOPSIS"]);
        let words: Vec<_> = command.split(' ').collect();
        scripts.iter().for_each(|script| assert_mentions(script, &words));
    }
}
