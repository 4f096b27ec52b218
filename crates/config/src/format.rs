//! Tells from a file's shape which client wrote it, and where its servers stand.

use std::path::{Path, PathBuf};

use crate::document::Node;
use crate::{Environment, Error, project_of};

pub(crate) const SERVERS: &str = "mcpServers";
pub(crate) const SETTINGS: &str = "toolscout";

/// People paste other clients' keys into these, where they mean nothing.
const STANDARD_FILES: &[&str] = &[".mcp.json", ".claude.json", ".cursor/mcp.json"];

/// The keys that only Gemini CLI has, at the top and in a server.
const GEMINI_SETTINGS: &[&str] = &["security", "general", "selectedAuthType", "contextFileName"];
const GEMINI_KEYS: &[&str] = &["httpUrl", "includeTools", "excludeTools", "trust"];
const CLINE_KEYS: &[&str] = &["autoApprove", "alwaysAllow", "transportType"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Ours, which is also that of Claude Code, Cursor and Windsurf.
    Standard,
    ClaudeDesktop,
    Cline,
    Codex,
    Gemini,
    OpenCode,
    VsCode,
    Zed,
}

/// The file that servers were written for, which their relative paths refer to.
#[derive(Default)]
pub(crate) struct Origin {
    pub file: PathBuf,
    /// The project, if the file is one that an editor keeps inside it.
    pub workspace: Option<PathBuf>,
    /// Whether the servers were moved from there to the file being read.
    pub is_elsewhere: bool,
}

impl Origin {
    pub fn of(root: Node<'_>, path: &Path, environment: &Environment) -> Result<Self, Error> {
        let named = root.at(&[SETTINGS, "origin"])?.map(|node| node.string()).transpose()?;
        let file = named.map_or(path, Path::new);
        let file = std::path::absolute(file).unwrap_or(file.into());
        let folder = file.parent().filter(|it| it.ends_with(".vscode") || it.ends_with(".cursor"));
        let workspace = folder.and_then(Path::parent).filter(|&it| Some(it) != environment.home());
        Ok(Self { workspace: workspace.map(PathBuf::from), file, is_elsewhere: named.is_some() })
    }
}

/// An object of servers.
pub(crate) struct Section<'a> {
    pub node: Node<'a>,
    /// The keys that lead to it.
    pub place: Vec<&'a str>,
    pub format: Format,
    /// The servers that settings elsewhere in the file turn off, and the only ones they leave on.
    excluded: Vec<&'a str>,
    allowed: Option<Vec<&'a str>>,
}

impl<'a> Section<'a> {
    /// Later ones win.
    pub fn find(root: Node<'a>, origin: &Origin) -> Result<Vec<Self>, Error> {
        let names = |node: Option<Node<'a>>| node.map(|node| node.strings()).transpose();
        let mut sections = Vec::new();
        let mut add = |place: &[&'a str], format| {
            let Some(node) = root.at(place)? else { return Ok(false) };
            let (place, excluded) = (place.to_vec(), Vec::new());
            sections.push(Self { node, place, format, excluded, allowed: None });
            Ok::<_, Error>(true)
        };
        if origin.is_elsewhere || !root.has(SERVERS) {
            let nested = root.at(&["mcp", "servers"])?;
            let is_a_server = |node: Node<'_>| ["command", "url"].iter().any(|key| node.has(key));
            let _ = add(&["mcp_servers"], Format::Codex)?
                || add(&["context_servers"], Format::Zed)?
                || add(&["servers"], Format::VsCode)?
                || match nested {
                    Some(node) if !is_a_server(node) => add(&["mcp", "servers"], Format::VsCode)?,
                    _ => add(&["mcp"], Format::OpenCode)?,
                };
        }
        let format = format_of_servers(root, &origin.file)?;
        add(&[SERVERS], format)?;
        let project = claude_project(root)?;
        if let Some(project) = project {
            add(&["projects", project.key, SERVERS], Format::Standard)?;
        }
        for section in &mut sections {
            if section.format == Format::Gemini {
                let setting = |new, old| names(root.at(&["mcp", new])?.or(root.at(&[old])?));
                section.excluded = setting("excluded", "excludeMCPServers")?.unwrap_or_default();
                section.allowed =
                    setting("allowed", "allowMCPServers")?.filter(|it| !it.is_empty());
            } else if let Some(project) = project {
                section.excluded = names(project.at(&["disabledMcpServers"])?)?.unwrap_or_default();
            }
        }
        Ok(sections)
    }

    /// Whether `server` was written for Cline, whose `timeout` is in seconds, and now stands in the
    /// file of a client that has no such key.
    pub fn ignores_timeout_of(&self, server: Node<'_>, origin: &Origin) -> bool {
        let has_none = matches!(self.format, Format::ClaudeDesktop | Format::VsCode)
            || origin.file.ends_with(".cursor/mcp.json");
        has_none && CLINE_KEYS.iter().any(|key| server.has(key))
    }

    pub fn turns_off(&self, server: &str) -> bool {
        self.excluded.contains(&server)
            || self.allowed.as_ref().is_some_and(|allowed| !allowed.contains(&server))
    }
}

/// Five clients say `mcpServers`. Where the keys don't tell them apart, the file's name does.
fn format_of_servers(root: Node<'_>, file: &Path) -> Result<Format, Error> {
    let servers = root.at(&[SERVERS])?.map(|node| node.members()).transpose()?.unwrap_or_default();
    let has_any = |node: &Node<'_>, keys: &[&str]| keys.iter().any(|key| node.has(key));
    let servers_have = |keys| servers.iter().any(|server| has_any(server, keys));
    let is_nested = |server: &Node<'_>| matches!(server.at(&["transport", "type"]), Ok(Some(_)));
    Ok(if STANDARD_FILES.iter().any(|name| file.ends_with(name)) {
        Format::Standard
    } else if file.ends_with("claude_desktop_config.json") || root.has("globalShortcut") {
        Format::ClaudeDesktop
    } else if file.ends_with(".gemini/settings.json")
        || has_any(&root, GEMINI_SETTINGS)
        || servers_have(GEMINI_KEYS)
        || root.at(&["mcp", "excluded"])?.or(root.at(&["mcp", "allowed"])?).is_some()
    {
        Format::Gemini
    } else if file.ends_with("cline_mcp_settings.json")
        || servers_have(CLINE_KEYS)
        || servers.iter().any(is_nested)
    {
        Format::Cline
    } else {
        Format::Standard
    })
}

/// What Claude Code's own file holds for the project that we run in.
fn claude_project(root: Node<'_>) -> Result<Option<Node<'_>>, Error> {
    let (Some(projects), Ok(folder)) = (root.at(&["projects"])?, std::env::current_dir()) else {
        return Ok(None);
    };
    let project = project_of(&folder);
    Ok(projects.members_where(|key| Path::new(key) == project).unwrap_or_default().pop())
}
