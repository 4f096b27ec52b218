//! OpenCode has an address for each provider, and lays the config in one variable over its files.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{ANTHROPIC_URL, Client, OPENAI_URL, STAND_IN_KEY, Target, insert, variable};

const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

pub async fn point(client: &mut Client, target: &Target<'_>) -> Result<()> {
    // They would also send the keys of providers that have nothing to do with this backend.
    client.variables.retain(|name, _| ![ANTHROPIC_URL, OPENAI_URL].contains(name));
    let mut providers = providers_at(target.backend, client).await.unwrap_or_else(|error| {
        tracing::warn!("cannot tell which of opencode's providers use the backend: {error:#}");
        Vec::new()
    });
    if providers.is_empty() {
        providers = vec!["anthropic".into(), "openai".into()];
    }
    let own = variable(CONFIG).map(|text| text.to_string_lossy().parse());
    let mut config =
        own.unwrap_or(Ok(json!({}))).with_context(|| format!("{CONFIG} is not JSON"))?;
    for provider in &providers {
        let mut set =
            |key, value| insert(&mut config, &["provider", provider, "options", key], value);
        set("baseURL", target.secret_url() + "/v1");
        if target.holds_key {
            set("apiKey", STAND_IN_KEY.into());
        }
    }
    client.set(CONFIG, config.to_string());
    Ok(())
}

async fn providers_at(backend: &str, client: &Client) -> Result<Vec<String>> {
    let config: Value = client.ask(&["debug", "config"]).await?.parse()?;
    let providers = config["provider"].as_object().into_iter().flatten();
    let at_backend = providers.filter(|(_, provider)| {
        provider["options"]["baseURL"].as_str().is_some_and(|url| place(url) == place(backend))
    });
    Ok(at_backend.map(|(name, _)| name.clone()).collect())
}

/// The same for the usual spellings of one base URL.
fn place(url: &str) -> String {
    url.trim_end_matches('/').trim_end_matches("/v1").replacen("://localhost", "://127.0.0.1", 1)
}
