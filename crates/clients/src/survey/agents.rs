//! Subagents, skills and prompts: Markdown files whose front matter lists tools.

use std::path::Path;

use super::{Servers, Surveyor};
use crate::Client;
use crate::files::files_under;

const NAMED: &str = "it is named by the tool list of";

impl Surveyor<'_> {
    pub(super) fn agents(&mut self, folder: &Path) {
        for file in files_under(folder, ".md") {
            for (key, text) in front_matter(&self.text(&file)) {
                match key.to_lowercase().replace(['-', '_'], "").as_str() {
                    "mcpservers" => self.hold(Servers::In(text), NAMED, &file),
                    "tools" | "permission" if self.client == Client::OpenCode => {
                        let keys = text.split([',', '\n', '{']).filter_map(|it| it.split_once(':'));
                        for (glob, _) in keys {
                            self.opencode_agent_rule(
                                glob.trim_matches([' ', '\t', '"', '\'']),
                                &file,
                            );
                        }
                    }
                    "tools" | "allowedtools" | "disallowedtools" => {
                        self.hold_spelled(&text, NAMED, &file);
                    }
                    "hooks" => self.hooks_in_yaml(&text, &file),
                    _ => {}
                }
            }
        }
    }
}

/// Each top-level key with its text. Clients accept front matter that is not valid YAML.
fn front_matter(text: &str) -> Vec<(&str, String)> {
    let mut lines = text.trim_start().lines();
    let mut fields = Vec::<(&str, String)>::new();
    if lines.next().map(str::trim_end) != Some("---") {
        return fields;
    }
    for line in lines.take_while(|line| line.trim_end() != "---") {
        match (
            line.split_once(':').filter(|_| line.starts_with(char::is_alphabetic)),
            fields.last_mut(),
        ) {
            (Some((key, rest)), _) => fields.push((key.trim_end(), rest.into())),
            (None, Some((_, text))) => text.extend(["\n", line]),
            (None, None) => {}
        }
    }
    fields
}
