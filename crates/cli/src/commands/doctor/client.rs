//! Whether a client can reach its gateways, and what it runs outside them.

use std::path::Path;

use toolscout_clients::{Client, Machine, Place};
use toolscout_config::Config;

use super::check::Check;
use crate::commands::setup::on_this_machine;
use crate::gateways::{Gateway, Servers};
use crate::output::counted;

/// All that Codex passes to a server unasked.
const CODEX_VARIABLES: [&str; 10] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

pub fn checks(client: Client, servers: &Servers, machine: &Machine) -> Vec<Check> {
    let source = |place: &Place| format!("{} ({} scope)", machine.show(&place.file), place.scope);
    let mut checks = Vec::new();
    for gateway in &servers.gateways {
        checks.push(of_gateway(client, gateway, machine).from(source(&gateway.place)));
    }
    if !servers.gateways.is_empty() {
        checks.extend(
            protections(client).unwrap_or_else(|it| vec![Check::unreadable("protections", it)]),
        );
    }
    for outside in servers.others.chunk_by(|a, b| a.0 == b.0) {
        let names: Vec<_> = outside.iter().map(|(_, entry)| entry.name.as_str()).collect();
        let (count, names) = (counted(names.len(), "server"), names.join(", "));
        let message = format!("It runs {count} outside the gateway: {names}");
        let fix = format!(
            "`toolscout setup --client {}` moves each, or says why it must stay",
            client.name()
        );
        checks.push(Check::warning("outside servers", message, fix).from(source(&outside[0].0)));
    }
    if checks.is_empty() {
        checks.push(Check::ok("outside servers", "It has no servers here"));
    }
    checks
}

/// What the client has been told since `setup`, and cannot apply behind a gateway.
fn protections(client: Client) -> anyhow::Result<Vec<Check>> {
    let setup = format!("toolscout setup --client {}", client.name());
    let mut checks = Vec::new();
    for it in on_this_machine()?.plan(client)? {
        for (server, reason) in it.exposed()? {
            let message = format!("{server} is behind the gateway, but now {reason}");
            let fix = format!("run `{setup} --undo`, then `{setup}`");
            checks.push(Check::problem("protections", message, fix));
        }
        for rule in it.withdrawn_rules()? {
            let message =
                format!("The gateway {} allows {rule}, and {client} does not", it.gateway);
            let fix = format!("unless you mean that, take it out of {}", it.profile.display());
            checks.push(Check::warning("protections", message, fix));
        }
        for rule in it.missing_rules()? {
            let message = format!("The gateway {} lacks {client}'s rule about {rule}", it.gateway);
            checks.push(Check::problem("protections", message, format!("run `{setup}`")));
        }
    }
    Ok(checks)
}

fn of_gateway(client: Client, gateway: &Gateway, machine: &Machine) -> Check {
    let name = &gateway.entry.name;
    let program = Path::new(gateway.entry.command_line().first().copied().unwrap_or_default());
    // A bare name is looked up in the client's PATH, which need not be ours.
    if program.is_absolute() && which::which(program).is_err() {
        let message = format!("The gateway {name} cannot start: {} is gone", program.display());
        return Check::problem(
            "gateway",
            message,
            format!("run `toolscout setup --client {}` again", client.name()),
        );
    }
    if !gateway.is_the_users {
        let flags = gateway.configs.iter().map(|file| {
            format!(" --config {}", shlex::try_quote(&file.to_string_lossy()).unwrap_or_default())
        });
        let message = format!(
            "The servers of the gateway {name} are the project's, so they were not started"
        );
        let fix = format!("if you trust them, run `toolscout doctor{}`", flags.collect::<String>());
        return Check::warning("gateway", message, fix);
    }
    match withheld(gateway, machine).filter(|names| client == Client::Codex && !names.is_empty()) {
        Some(names) => Check::problem(
            "gateway",
            format!(
                "Codex withholds variables that the servers of {name} read: {}",
                names.join(", ")
            ),
            format!("add them to env_vars under [mcp_servers.{name}]"),
        ),
        None => Check::ok("gateway", format!("It runs the gateway {name}")),
    }
}

/// The variables that are set here and that a server reads, but that the entry does not forward.
fn withheld(gateway: &Gateway, machine: &Machine) -> Option<Vec<String>> {
    let config = Config::load(&gateway.configs, &machine.environment).ok()?;
    let definition = &gateway.entry.definition;
    let is_forwarded = |name: &str| {
        let mut listed = definition["env_vars"].as_array().into_iter().flatten();
        CODEX_VARIABLES.contains(&name)
            || definition["env"].get(name).is_some()
            || listed.any(|it| it == name || it["name"] == name)
    };
    let read = config.servers.into_iter().filter(|server| !server.disabled).flat_map(|it| it.reads);
    let read = std::collections::BTreeSet::from_iter(read).into_iter();
    Some(
        read.filter(|name| machine.environment.get(name).is_some() && !is_forwarded(name))
            .collect(),
    )
}
