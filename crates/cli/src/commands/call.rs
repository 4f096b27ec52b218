use std::process::ExitCode;

use anyhow::Context;
use toolscout_engine::{CallResult, Consent, Question};
use toolscout_json::{Object, Raw};

use super::exit_code;
use crate::output::{print_json, print_text};
use crate::sources::ConfigFlags;

/// Call one tool
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  toolscout call -c .mcp.json time__get_current_time '{"timezone": "Europe/Oslo"}'"#)]
pub struct Call {
    #[command(flatten)]
    config: ConfigFlags,
    /// Print the server's whole result
    #[arg(long)]
    json: bool,
    /// server__tool, or a name that only one tool has
    tool: String,
    /// Its arguments, as a JSON object
    #[arg(value_name = "JSON", default_value = "{}", value_parser = json_object)]
    arguments: String,
}

fn json_object(text: &str) -> anyhow::Result<String> {
    Object::parse(text).context("expected a JSON object, such as '{\"path\": \"a.txt\"}'")?;
    Ok(text.trim().to_owned())
}

pub(super) fn ask(question: &Question) -> Result<Consent, String> {
    let choices = if question.offers_always { "[y]es, [a]lways, [N]o:" } else { "[y/N]" };
    Ok(match crate::terminal::ask(&format!("{}\n{choices}", question.text))? {
        Some('y') => Consent::Once,
        Some('a') => Consent::Always,
        _ => Consent::No,
    })
}

impl Call {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.config.load()?.run(ExitCode::FAILURE, async |engine| {
            engine.pool().declare_client("{}");
            let arguments = Some(Raw::trusted(&self.arguments));
            let call = toolscout_engine::Call {
                name: &self.tool,
                arguments,
                ask_here: Some(ask),
                ..Default::default()
            };
            let result = engine.call(call).await?;
            self.print(&result)?;
            Ok(exit_code(!result.is_error))
        });
        outcome.await
    }

    fn print(&self, result: &CallResult) -> std::io::Result<()> {
        let whole = Raw::trusted(&result.json);
        let content =
            whole.as_object().and_then(|result| result.array("content")).unwrap_or_default();
        if self.json || content.is_empty() {
            return print_json(&whole.compact());
        }
        content.into_iter().try_for_each(|block| {
            match block.as_object().and_then(|block| block.str("text")) {
                Some(text) => print_text(text.strip_suffix('\n').unwrap_or(&text)),
                None => print_json(&block.compact()),
            }
        })
    }
}
