//! The gateways that clients are set to run, and the servers that they run beside them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use toolscout_clients::{Client, Entry, Machine, Place, Scope};
use toolscout_config::{Environment, Folders};

pub struct Gateway {
    pub place: Place,
    pub entry: Entry,
    pub configs: Vec<PathBuf>,
    /// If not, a project's files may choose its servers, and nothing of it may run unasked.
    pub is_the_users: bool,
}

#[derive(Default)]
pub struct Servers {
    pub gateways: Vec<Gateway>,
    pub others: Vec<(Place, Entry)>,
}

/// What `--client` takes, spelled out for help and completions.
pub fn client_name() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.map(Client::name)).try_map(|name| name.parse())
}

impl Servers {
    /// What `client` would start in the current project.
    pub fn of(client: Client, machine: &Machine, folders: &Folders) -> Result<Self> {
        let mut servers = Self::default();
        for place in client.places(machine) {
            for entry in place.entries()? {
                servers.gateways.retain(|gateway| gateway.entry.name != entry.name);
                servers.others.retain(|(_, other)| other.name != entry.name);
                if entry.definition["disabled"] == true || entry.definition["enabled"] == false {
                    continue;
                }
                match entry.gateway_configs() {
                    Some(configs) => {
                        servers.gateways.push(Gateway::new(place.clone(), entry, configs, folders));
                    }
                    None => servers.others.push((place.clone(), entry)),
                }
            }
        }
        Ok(servers)
    }
}

impl Gateway {
    fn new(place: Place, entry: Entry, mut configs: Vec<PathBuf>, folders: &Folders) -> Self {
        if configs.is_empty() {
            configs.push(folders.config_file.clone());
        }
        let own_folder = folders.config_file.parent().and_then(|it| it.canonicalize().ok());
        let is_in_own_folder = |file: &PathBuf| {
            own_folder
                .as_ref()
                .zip(file.canonicalize().ok())
                .is_some_and(|(own, it)| it.starts_with(own))
        };
        let is_the_users = configs.iter().all(|file| {
            file.is_absolute() && (place.scope != Scope::Project || is_in_own_folder(file))
        });
        Self { place, entry, configs, is_the_users }
    }

    pub fn serves(&self, real_path: &Path) -> bool {
        self.configs.iter().flat_map(|file| file.canonicalize()).any(|it| it == real_path)
    }

    /// `base` with the values that the entry sets. Those that only its client can expand are left
    /// out, and so are a project's, which could steer the user's servers.
    pub fn environment(&self, base: &Environment) -> Environment {
        let tables = ["env", "environment"].map(|key| self.entry.definition[key].as_object());
        let set = tables.into_iter().flatten().flatten().filter_map(|(name, value)| {
            let value = value.as_str().filter(|value| !value.contains(['$', '{']))?;
            (self.place.scope != Scope::Project).then_some((name.as_ref(), value.as_ref()))
        });
        base.iter().chain(set).collect()
    }
}

/// The gateways of `client` that the user's own files define, the most general first.
fn users_own(client: Client, machine: &Machine, folders: &Folders) -> Result<Vec<Gateway>> {
    let mut gateways = Servers::of(client, machine, folders)?.gateways;
    gateways.retain(|gateway| gateway.is_the_users);
    Ok(gateways)
}

/// The same, where there must be one.
pub fn of_client(client: Client, machine: &Machine, folders: &Folders) -> Result<Vec<Gateway>> {
    let gateways = users_own(client, machine, folders)?;
    if gateways.is_empty() {
        bail!(
            "{client} does not use toolscout yet: run `toolscout setup --client {}`",
            client.name()
        );
    }
    Ok(gateways)
}

pub fn clients_with_one(machine: &Machine, folders: &Folders) -> Vec<Client> {
    let has_one = |client: &Client| of_client(*client, machine, folders).is_ok();
    Client::ALL.into_iter().filter(has_one).collect()
}

/// The gateways that a command without `--config` is about: the named client's, else none if the
/// user has a config of their own, else those of the one client that has any.
pub fn implied(
    client: Option<Client>,
    environment: &Environment,
    folders: &Folders,
) -> Result<Vec<Gateway>> {
    if client.is_none() && (folders.config_file.exists() || environment.home().is_none()) {
        return Ok(Vec::new());
    }
    let machine = Machine::new(environment.clone())?;
    if let Some(client) = client {
        return of_client(client, &machine, folders);
    }
    let (mut found, mut unreadable) = (Vec::new(), None);
    for client in Client::ALL {
        match users_own(client, &machine, folders) {
            Ok(gateways) if gateways.is_empty() => {}
            Ok(gateways) => found.push((client, gateways)),
            Err(error) => unreadable = unreadable.or(Some(error)),
        }
    }
    if found.len() > 1 {
        let flags: Vec<_> = found.iter().map(|(it, _)| format!("--client {}", it.name())).collect();
        bail!("each client has its own servers: pass {}", flags.join(" or "));
    }
    match found.pop() {
        Some((_, gateways)) => Ok(gateways),
        // A file that cannot be read may be the one with the gateway.
        None => unreadable.map_or(Ok(Vec::new()), Err),
    }
}
