//! The parts of a Markdown page that can be checked.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// Each with its language.
    pub blocks: Vec<(String, String)>,
    pub spans: Vec<String>,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

impl Page {
    pub fn parse(markdown: &str) -> Self {
        let (mut page, mut text, mut language) = (Self::default(), String::new(), String::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (text, language) = (String::new(), name.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.into_string()),
                Event::Text(more) => text += &more,
                Event::Code(span) => {
                    text += &span;
                    page.spans.push(span.into_string());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::End(TagEnd::Heading(_)) => {
                    let slug = text.to_lowercase().replace(' ', "-");
                    page.anchors.push(
                        slug.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""),
                    );
                }
                _ => {}
            }
        }
        page
    }
}

/// The arguments of each toolscout command in a shell script.
pub fn commands_in(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(line).unwrap_or_default();
        for command in
            words.split(|word| ["|", "&&", ";", "&", "<", ">", ">>"].contains(&word.as_str()))
        {
            let is_lead =
                |word: &&String| word.contains('=') || ["$", "uvx"].contains(&word.as_str());
            let mut words = command.iter().skip_while(is_lead).cloned();
            if words.next().is_some_and(|program| program == "toolscout") {
                commands.push(words.collect());
            }
        }
    }
    commands
}
