//! Expands the references that each client allows in a server's definition.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use crate::document::Node;
use crate::environment::Mention;
use crate::format::{Format, Origin};
use crate::{Environment, Error, read_text};

pub(crate) struct Expander<'a> {
    environment: &'a Environment,
    format: Format,
    origin: &'a Origin,
    pub mentions: Vec<Mention>,
    /// What it has read from files.
    pub secrets: Vec<String>,
    /// Why the server cannot be started.
    pub problem: Option<String>,
    /// Whether the current folder has stood in for a workspace.
    pub has_guessed_workspace: bool,
}

impl<'a> Expander<'a> {
    pub fn new(environment: &'a Environment, format: Format, origin: &'a Origin) -> Self {
        Self {
            environment,
            format,
            origin,
            mentions: Vec::new(),
            secrets: Vec::new(),
            problem: None,
            has_guessed_workspace: false,
        }
    }

    pub fn node(&mut self, node: Node<'_>) -> Result<String, Error> {
        Ok(self.expand(node.scalar()?))
    }

    /// A reference with no value stays as it is.
    pub fn expand(&mut self, text: &str) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(['$', '{']) {
            let (before, from) = rest.split_at(start);
            let (value, after) = self.reference(from, text).unwrap_or((None, &from[1..]));
            expanded
                .extend([before, value.as_deref().unwrap_or(&from[..from.len() - after.len()])]);
            rest = after;
        }
        expanded + rest
    }

    /// The value of the reference that `text` starts with, and the text after it.
    fn reference<'t>(&mut self, text: &'t str, whole: &str) -> Option<(Option<String>, &'t str)> {
        match self.format {
            Format::ClaudeDesktop | Format::Codex | Format::Zed => None,
            Format::OpenCode => {
                let (inner, after) = text.strip_prefix('{')?.split_once('}')?;
                Some((self.prefixed(inner)?, after))
            }
            Format::Gemini if !text.starts_with("${") => {
                let (name, after) = split_name(text.strip_prefix('$')?)?;
                // Amid other text, as in a password, it may be no reference at all.
                let is_meant =
                    whole.len() == name.len() + 1 || self.environment.get(name).is_some();
                is_meant.then(|| (self.variable(name), after))
            }
            _ => {
                let (inner, after) = text.strip_prefix("${")?.split_once('}')?;
                Some((self.braced(inner)?, after))
            }
        }
    }

    /// The outer `None` is for text that is no reference.
    fn braced(&mut self, inner: &str) -> Option<Option<String>> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Some(match inner {
            "userHome" => self.variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" }),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.into()),
            "workspaceFolder" | "workspaceRoot" => Some(text(&self.workspace())),
            "workspaceFolderBasename" => self.workspace().file_name().map(|it| text(it.as_ref())),
            _ => match split_name(inner)? {
                ("input", id) if id.starts_with(':') => self.input(&id[1..]),
                ("command" | "config" | "workspaceFolder", key) if key.starts_with(':') => {
                    self.fail(format!("only the editor knows ${{{inner}}}"))
                }
                (_, rest) if !rest.is_empty() && !rest.starts_with(":-") => self.prefixed(inner)?,
                _ if self.format == Format::VsCode => return None,
                (name, "") => self.variable(name),
                (name, default) => {
                    let value = self.environment.non_empty(name).unwrap_or(&default[2..]);
                    self.mentions.push((name.into(), Some(value.into())));
                    Some(value.into())
                }
            },
        })
    }

    fn prefixed(&mut self, inner: &str) -> Option<Option<String>> {
        match inner.split_once(':')? {
            ("env", name) => Some(self.variable(name)),
            ("file", path) => {
                let content = self.read(self.origin.file.parent().unwrap_or(Path::new("")), path);
                let content = content.map(|content| content.trim().to_owned());
                self.secrets.extend(content.clone());
                self.mentions.extend(content.is_none().then(|| (inner.into(), None)));
                Some(content)
            }
            _ => None,
        }
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        let value = self.environment.get(name).map(String::from);
        self.mentions.push((name.into(), value.clone()));
        value
    }

    /// A variable that the server can do without.
    pub fn optional(&mut self, name: &str) -> Option<String> {
        let value = self.environment.non_empty(name).map(String::from);
        self.mentions.push((name.into(), Some(value.clone().unwrap_or_default())));
        value
    }

    /// VS Code would ask for it, and keeps the answer to itself.
    fn input(&mut self, id: &str) -> Option<String> {
        let plain = id.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = format!("TOOLSCOUT_INPUT_{plain}");
        self.variable(&name)
            .or_else(|| self.fail(format!("only VS Code knows its input {id:?}; set {name}")))
    }

    pub fn workspace(&mut self) -> PathBuf {
        self.has_guessed_workspace |= self.origin.workspace.is_none();
        self.origin.workspace.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// The text of the file at `path`, which may be relative to `folder` or start with `~/`.
    pub fn read(&mut self, folder: &Path, path: &str) -> Option<String> {
        let path = match path.strip_prefix("~/").zip(self.environment.home()) {
            Some((rest, home)) => home.join(rest),
            None => folder.join(path),
        };
        read_text(&path).map_or_else(|error| self.fail(error.to_string()), Some)
    }

    pub fn fail(&mut self, problem: String) -> Option<String> {
        self.problem.get_or_insert(problem);
        None
    }
}

/// Splits off the variable name that `text` starts with.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text[..end].starts_with(|c: char| !c.is_ascii_digit()).then(|| text.split_at(end))
}
