//! The text that a search shows the model.

#[derive(Debug)]
pub struct Answer {
    pub text: String,
}

impl Answer {
    /// The tools shown in full, in order.
    pub fn hits(&self) -> Vec<&str> {
        self.headings().map(|(name, _)| name).collect()
    }

    pub fn call_tool_of(&self, hit: &str) -> Option<&str> {
        self.headings().find(|(name, _)| *name == hit).map(|(_, call_tool)| call_tool)
    }

    pub fn runners_up(&self) -> Vec<&str> {
        let items = self.text.lines().filter_map(|line| line.strip_prefix("- ")?.split(':').next());
        items.filter(|name| name.contains("__") && !name.contains(' ')).collect()
    }

    fn headings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.lines().filter_map(|line| {
            let (name, rest) = line.strip_prefix("# ")?.split_once(" (")?;
            let call_tool = rest.strip_suffix(')')?;
            call_tool.starts_with("call_").then_some((name, call_tool))
        })
    }
}
