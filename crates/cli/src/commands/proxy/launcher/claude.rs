//! Claude Code lets the `env` of its settings files win over its environment. Only `--settings`
//! wins over those.

use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::is_leftover;
use super::{ANTHROPIC_URL, Client, Target, insert, stand_in_for};

const FLAG: &str = "--settings";
/// With one of these on, the base URL is ignored.
const CLOUDS: [&str; 3] =
    ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];

pub fn point(client: &mut Client, target: &Target<'_>) -> Result<()> {
    // Only the last flag counts, so the user's is folded into ours.
    let own = take_settings(&mut client.arguments);
    // The command that Claude Code offers for resuming a session names our last file.
    let mut settings = own.filter(|own| !is_leftover(own.as_ref())).map_or(Ok(json!({})), read)?;
    let mut set = |name, value: &str| insert(&mut settings, &["env", name], value);
    set(ANTHROPIC_URL, &target.secret_url());
    CLOUDS.into_iter().for_each(|cloud| set(cloud, "0"));
    if !target.keeps_client_search {
        set("ENABLE_TOOL_SEARCH", "false");
    }
    client.our_arguments = vec![FLAG.into(), client.write(&settings)?.into()];
    // Unlike an API key, it is used without a question to the user.
    stand_in_for(&["ANTHROPIC_AUTH_TOKEN"], client, target);
    Ok(())
}

/// Removes each `--settings`, and returns the value of the last.
fn take_settings(arguments: &mut Vec<OsString>) -> Option<OsString> {
    let (mut rest, mut last) = (std::mem::take(arguments).into_iter(), None);
    while let Some(argument) = rest.next() {
        let joined = argument.to_str().and_then(|text| text.strip_prefix(FLAG)?.strip_prefix('='));
        if let Some(value) = joined {
            last = Some(value.into());
        } else if argument == FLAG && rest.len() > 0 {
            last = rest.next();
        } else {
            let ends_the_flags = argument == "--";
            arguments.push(argument);
            if ends_the_flags {
                break;
            }
        }
    }
    arguments.extend(rest);
    last
}

/// The flag takes JSON, or the name of a file.
fn read(value: OsString) -> Result<Value> {
    let text = match value.to_str().filter(|text| text.trim_start().starts_with('{')) {
        Some(json) => json.to_owned(),
        None => fs::read_to_string(&value)
            .with_context(|| format!("cannot read claude's {FLAG} {}", value.display()))?,
    };
    let text = text.trim_start_matches('\u{feff}');
    text.parse().with_context(|| format!("claude's {FLAG} is not JSON"))
}
