//! The everyday edits of a config. Each is read back before it is saved.

mod add;
mod definition;
mod selection;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use toolscout_clients::{Client, Scope};
use toolscout_config::{Config, ConfigFile, Environment, Folders};

pub use self::add::Add;
pub use self::selection::Selection;
use crate::gateways;

/// The config to edit.
#[derive(clap::Args)]
struct Target {
    /// The config file; may be repeated [default: your own toolscout config]
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["client", "scope"])]
    config: Vec<PathBuf>,
    /// Edit the servers that setup has moved out of this client
    #[arg(long, value_name = "NAME", value_parser = gateways::client_name())]
    client: Option<Client>,
    /// Which of a client's gateways: user, project or local [default: the most general]
    #[arg(long, short, value_name = "SCOPE", value_parser = scope)]
    scope: Option<Scope>,
}

fn scope(name: &str) -> Result<Scope, &'static str> {
    let scopes = [Scope::User, Scope::Project, Scope::Local];
    scopes.into_iter().find(|scope| scope.to_string() == name).ok_or("use user, project or local")
}

/// The files of one config, with the edits made so far.
struct Draft {
    files: Vec<ConfigFile>,
    /// Which of them a new server goes to.
    home: usize,
    environment: Environment,
}

impl Target {
    fn open(&self) -> Result<Draft> {
        let environment = Environment::of_process();
        let groups = match self.config.is_empty() {
            true => self.implied(&environment)?,
            false => vec![self.config.clone()],
        };
        let open = |path: &PathBuf| {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            Ok(ConfigFile::open(&path)?)
        };
        let files = groups.iter().flatten().map(open).collect::<Result<_>>()?;
        Ok(Draft { files, home: groups[0].len() - 1, environment })
    }

    /// The files of each gateway that is meant. There is one at least.
    fn implied(&self, environment: &Environment) -> Result<Vec<Vec<PathBuf>>> {
        let folders = Folders::find(environment)?;
        let mut gateways = gateways::implied(self.client, environment, &folders)?;
        if gateways.is_empty() && self.scope.is_none_or(|scope| scope == Scope::User) {
            return Ok(vec![vec![folders.config_file]]);
        }
        gateways.retain(|gateway| self.scope.is_none_or(|scope| scope == gateway.place.scope));
        ensure!(
            !gateways.is_empty(),
            "there is no gateway in that scope: name the project's own file with --config FILE"
        );
        Ok(gateways.into_iter().map(|gateway| gateway.configs).collect())
    }
}

impl Draft {
    fn config(&self) -> Result<Config> {
        let texts = self.files.iter().map(|file| (file.path().into(), file.text().into()));
        Ok(Config::parse(&texts.collect::<Vec<_>>(), &self.environment)?)
    }

    fn save(&mut self) -> Result<()> {
        self.config().context("nothing was changed, since the result could not be read")?;
        Ok(self.files.iter_mut().try_for_each(ConfigFile::save)?)
    }
}
