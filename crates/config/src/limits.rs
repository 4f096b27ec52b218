use crate::Error;
use crate::document::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub tools: usize,
    pub message_bytes: usize,
    pub nesting: usize,
    pub list_pages: usize,
    /// In one proxied response.
    pub searches: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tools: 100_000,
            message_bytes: 64 << 20,
            nesting: 128,
            list_pages: 10_000,
            searches: 10,
        }
    }
}

impl Limits {
    pub(crate) fn read(&mut self, node: Node<'_>) -> Result<(), Error> {
        for member in node.members()? {
            let limit = match member.key {
                "tools" => &mut self.tools,
                "messageBytes" => &mut self.message_bytes,
                "nesting" => &mut self.nesting,
                "listPages" => &mut self.list_pages,
                "searches" => &mut self.searches,
                _ => {
                    return Err(member.unknown(&[
                        "tools",
                        "messageBytes",
                        "nesting",
                        "listPages",
                        "searches",
                    ]));
                }
            };
            *limit = member.count()?;
        }
        Ok(())
    }
}
