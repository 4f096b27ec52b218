//! Puts a page's commands and configs before the binary. Nothing is started or sent.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::page::{Page, commands_in};
use crate::harness::*;

pub struct Checker {
    sandbox: Sandbox,
    /// By command, with `model pull` as one.
    pub helps: BTreeMap<String, String>,
}

impl Checker {
    pub fn new() -> Self {
        let mut checker = Self { sandbox: Sandbox::new(), helps: BTreeMap::new() };
        checker.read_help(&[]);
        checker
    }

    fn read_help(&mut self, command: &[&str]) {
        let help = self.sandbox.run(&[command, &["--help"]].concat()).expect_code(0).stdout;
        let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let entries = list.take_while(|line| !line.is_empty()).filter(|it| !it.starts_with("   "));
        for name in
            entries.filter_map(|line| line.split_whitespace().next()).filter(|&it| it != "help")
        {
            self.read_help(&[command, &[name]].concat());
        }
        self.helps.insert(command.join(" "), help);
    }

    /// `folder` is where the page's links start from.
    pub fn faults(&self, markdown: &str, folder: &Path) -> Vec<String> {
        let page = Page::parse(markdown);
        let mut faults = Vec::new();
        for (language, text) in &page.blocks {
            match language.as_str() {
                "sh" | "console" => faults.extend(self.in_script(text)),
                "json" | "jsonc" | "toml" => faults.extend(self.in_data(language, text)),
                _ => {}
            }
        }
        faults.extend(page.spans.iter().filter_map(|span| self.in_span(span)));
        faults.extend(page.links.iter().filter_map(|link| in_link(link, &page, folder)));
        faults
    }

    pub fn in_script(&self, script: &str) -> Vec<String> {
        commands_in(script).iter().filter_map(|args| self.in_command(args)).collect()
    }

    /// The parser reads each argument before it meets `--help`, which keeps the command from running.
    fn in_command(&self, args: &[String]) -> Option<String> {
        let own = args.iter().map(String::as_str).take_while(|&arg| arg != "--");
        let output = self.sandbox.run(&own.chain(["--help"]).collect::<Vec<_>>());
        (!output.stderr.is_empty())
            .then(|| format!("toolscout {}: {}", args.join(" "), output.stderr))
    }

    /// A synopsis or a mention, such as `search [--limit N]`.
    fn in_span(&self, span: &str) -> Option<String> {
        let rest = span.strip_prefix("toolscout ");
        let words: Vec<_> = rest.unwrap_or(span).split([' ', '[', ']', '|', '=']).collect();
        let help = |length| {
            self.helps.get(&words.get(..length)?.join(" ")).filter(|_| !words[0].is_empty())
        };
        let Some(help) = help(2).or(help(1)) else {
            let is_a_word = words[0].starts_with(|c: char| c.is_ascii_lowercase());
            return rest.filter(|_| is_a_word).map(|_| format!("{span}: there is no such command"));
        };
        let known: Vec<_> = help.split([' ', '\n', '[', ',']).collect();
        let mut own = words.iter().take_while(|&&word| word != "--");
        let unknown = own.find(|word| word.starts_with("--") && !known.contains(word))?;
        Some(format!("{span}: there is no {unknown}"))
    }

    fn in_data(&self, language: &str, text: &str) -> Vec<String> {
        let text = match text.starts_with('"') {
            true if text.starts_with("\"toolscout\"") => format!("{{{text}}}"),
            true => format!("{{\"mcpServers\": {{{text}}}}}"),
            false => text.to_owned(),
        };
        let mut faults = Vec::new();
        if language == "json" {
            for value in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
                let servers = match value {
                    Ok(mut value) => {
                        value.get_mut("mcpServers").map(Value::take).unwrap_or_default()
                    }
                    Err(error) => return vec![format!("{text}{error}")],
                };
                let servers = servers.as_object().into_iter().flat_map(|all| all.values());
                for gateway in servers.filter(|server| server["command"] == "toolscout") {
                    let args: Vec<_> = serde_json::from_value(gateway["args"].clone()).unwrap();
                    faults.extend(self.in_command(&args));
                }
            }
        }
        if ["\"mcpServers\"", "\"toolscout\":", "mcp_servers."].iter().any(|key| text.contains(key))
        {
            let file = self.sandbox.write(&format!("example.{language}"), &text);
            // The config is read in full before the server is looked for.
            let error = self.sandbox.run(&["logs", "--config", &file, "none such"]).stderr;
            faults
                .extend((!error.contains("there is no server")).then(|| format!("{text}{error}")));
        }
        faults
    }
}

fn in_link(link: &str, own: &Page, folder: &Path) -> Option<String> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let has_anchor = |page: &Page| page.anchors.iter().any(|it| it == anchor);
    let is_sound = match file {
        _ if link.contains("://") => true,
        "" => has_anchor(own),
        _ if anchor.is_empty() => folder.join(file).exists(),
        _ => {
            fs::read_to_string(folder.join(file)).is_ok_and(|text| has_anchor(&Page::parse(&text)))
        }
    };
    (!is_sound).then(|| format!("the link {link} leads nowhere"))
}
