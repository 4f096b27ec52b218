//! The gateway's own entry in a client's file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use toolscout_config::{Config, ConfigFile, Transport};

use super::Setup;
use crate::Client;
use crate::place::strings;

/// The gateway must find the caches and logins that `setup` leaves, however its client is started.
const FOLDERS: [&str; 6] = [
    "TOOLSCOUT_HOME",
    "TOOLSCOUT_SYSTEM_ROOT",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "HF_HOME",
    "HF_HUB_CACHE",
];

/// What the gateway reads to reach the network and the keyring, and Codex would not pass on.
#[rustfmt::skip]
const REACH: [&str; 13] = [
    "ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "all_proxy", "http_proxy", "https_proxy",
    "no_proxy", "SSL_CERT_DIR", "SSL_CERT_FILE", "DBUS_SESSION_BUS_ADDRESS", "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
];

pub(super) fn entry(setup: &Setup, client: Client, profile: &ConfigFile, config: &Config) -> Value {
    let environment = &config.environment;
    let is_set = |name: &&str| environment.get(name).is_some();
    let reads: BTreeSet<_> =
        config.servers.iter().flat_map(|it| &it.reads).map(String::as_str).collect();
    // The client fills these in at each start, so no value is written down.
    let reference = |name: &str| match client {
        Client::Cursor | Client::VsCode => Some(format!("${{env:{name}}}")),
        Client::Gemini => Some(format!("${{{name}}}")),
        Client::ClaudeCode if is_set(&"CLAUDE_CODE_MCP_ALLOWLIST_ENV") => {
            Some(format!("${{{name}}}"))
        }
        _ => None,
    };
    let passed = reads.iter().copied().filter(is_set).filter_map(|it| Some((it, reference(it)?)));
    let folders = FOLDERS.into_iter().filter_map(|name| {
        Some((name, setup.machine.variable(name)?.to_string_lossy().into_owned()))
    });
    let env = Some(BTreeMap::from_iter(passed.chain(folders))).filter(|env| !env.is_empty());

    let (binary, file) = (setup.binary.path.to_string_lossy(), profile.path().to_string_lossy());
    let mut entry = match client {
        Client::OpenCode => {
            json!({"type": "local", "command": [binary, "serve", "--config", file], "environment": env})
        }
        _ => json!({"command": binary, "args": ["serve", "--config", file], "env": env}),
    };
    // A call may have to wait for its server to start.
    let start = config.startup.start_timeout;
    let own_limits = config.servers.iter().filter_map(|server| server.call_timeout).max();
    let limit = |usual| own_limits.unwrap_or_default().max(Duration::from_secs(usual)) + start;
    let millis = |usual| {
        json!(u64::try_from(limit(usual).as_millis()).unwrap_or(u64::MAX).min(i32::MAX as u64))
    };
    let servers =
        Vec::from_iter(profile.get(&[client.servers_key()]).as_object().into_iter().flatten());
    match client {
        Client::ClaudeCode => {
            entry["type"] = "stdio".into();
            entry["timeout"] = own_limits.map(|_| millis(100_000)).into();
        }
        Client::VsCode => entry["type"] = "stdio".into(),
        Client::Codex => {
            let is_remote =
                config.servers.iter().any(|it| matches!(it.transport, Ok(Transport::Remote(_))));
            let reach = REACH
                .into_iter()
                .filter(|name| is_set(name) || (is_remote && !name.starts_with("HF_")));
            entry["env_vars"] =
                reads.into_iter().chain(reach).collect::<BTreeSet<_>>().into_iter().collect();
            entry["startup_timeout_sec"] = start.as_secs().into();
            entry["tool_timeout_sec"] = limit(300).as_secs().into();
            entry["required"] =
                servers.iter().any(|(_, it)| it["required"] == true).then_some(true).into();
            entry["default_tools_approval_mode"] =
                super::profile::asks(profile).then_some("approve").into();
        }
        Client::Gemini => {
            entry["timeout"] = millis(600);
            entry["trust"] = servers.iter().all(|(_, it)| it["trust"] == true).into();
        }
        Client::OpenCode => entry["timeout"] = millis(60),
        Client::ClaudeDesktop | Client::Cursor => {}
    }
    entry.as_object_mut().into_iter().for_each(|entry| entry.retain(|_, value| !value.is_null()));
    entry
}

/// Brings an entry up to date, and keeps what the user has made of it.
pub(super) fn refreshed(old: &Value, new: &Value) -> Value {
    let (Some(mut entry), Some(new)) = (old.as_object().cloned(), new.as_object()) else {
        return if old.is_null() { new } else { old }.clone();
    };
    for (key, new) in new {
        let old =
            entry.entry(key).or_insert(if key == "trust" { false.into() } else { new.clone() });
        match (key.as_str(), &mut *old) {
            ("command", Value::Array(words)) => {
                words.iter_mut().take(1).for_each(|it| *it = new[0].clone())
            }
            ("command", _) => *old = new.clone(),
            ("trust", _) => *old = (*old == true && *new == true).into(),
            ("env_vars", Value::Array(names)) => {
                let missing =
                    Vec::from_iter(strings(new).filter(|new| names.iter().all(|it| it != new)));
                names.extend(missing.into_iter().map(Value::from));
            }
            (_, Value::Number(limit)) if limit.as_f64() < new.as_f64() => *old = new.clone(),
            _ => *old = refreshed(old, new),
        }
    }
    entry.into()
}
