//! Codex is given a provider of its own, so that its ChatGPT login never reaches the backend.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolscout_proxy::TOKEN_HEADER;

use super::{Client, OPENAI_KEY, Target, insert, variable};

const TOKEN: &str = "TOOLSCOUT_LAUNCH_TOKEN";
const NO_DAEMON: &str = "--no-daemon";

pub async fn point(client: &mut Client, target: &Target<'_>) -> Result<()> {
    let mut provide = |key: &str, value: &str| {
        configure(client, &format!("model_providers.toolscout.{key}"), value);
    };
    provide("name", "toolscout");
    provide("base_url", &format!("{}/v1", target.origin()));
    if !target.holds_key && variable(OPENAI_KEY).is_some() {
        provide("env_key", OPENAI_KEY);
    }
    if let Some(token) = target.token {
        provide(&format!("env_http_headers.{TOKEN_HEADER}"), TOKEN);
        client.set(TOKEN, token);
    }
    configure(client, "model_provider", "toolscout");
    if !target.keeps_client_search {
        match models_without_search(client).await {
            Ok(models) => {
                let file = client.write(&models)?;
                configure(client, "model_catalog_json", &file.to_string_lossy());
            }
            Err(error) => tracing::warn!("codex keeps its own search: {error:#}"),
        }
    }
    // A shared background server would not have this environment. Older versions have none.
    let has_daemon = client.ask(&["--help"]).await.is_ok_and(|help| help.contains(NO_DAEMON));
    if has_daemon && !client.arguments.iter().any(|argument| argument == NO_DAEMON) {
        client.our_arguments.push(NO_DAEMON.into());
    }
    Ok(())
}

fn configure(client: &mut Client, key: &str, text: &str) {
    // A JSON string is also a TOML string.
    client.our_arguments.extend(["-c".into(), format!("{key}={}", json!(text)).into()]);
}

/// No setting turns the search off: it is a property of each model in the catalog.
async fn models_without_search(client: &Client) -> Result<Value> {
    let mut catalog: Value = client.ask(&["debug", "models"]).await?.parse()?;
    let models = catalog.get_mut("models").and_then(Value::as_array_mut);
    for model in models.context("its catalog has no models")? {
        insert(model, &["supports_search_tool"], false);
        // Without its search, code mode would spell out every tool in one description.
        model.as_object_mut().map(|model| model.remove("tool_mode"));
    }
    Ok(catalog)
}
