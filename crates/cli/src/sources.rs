//! The flags that say where tools come from, and the engine that they make.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::Args;
use toolscout_clients::{Client, current_rules};
use toolscout_config::{Config, Environment, Error, Folders, ServerConfig, plain_json, read_text};
use toolscout_engine::Engine;
use toolscout_search::{Deferral, MalformedTool, Server, catalog_file};

use crate::gateways;
use crate::signals::stop_request;

#[derive(Args, Clone)]
pub struct ConfigFlags {
    /// A config file such as .mcp.json; may be repeated [default: your own toolscout config]
    #[arg(long, short, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Use the servers that setup has moved out of this client
    #[arg(long, value_name = "NAME", value_parser = gateways::client_name())]
    pub client: Option<Client>,
    /// What searches by meaning: english, multilingual, none, a hub name or a folder
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

#[derive(Args)]
pub struct ToolFlags {
    #[command(flatten)]
    config: ConfigFlags,
    /// Read tools from a catalog file instead of starting servers
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
}

/// Where tools come from, read and checked.
pub struct Sources {
    pub config: Config,
    pub folders: Folders,
    pub catalog: Vec<Arc<Server>>,
    pub paths: Vec<PathBuf>,
    /// Reads the config again, for a command that follows edits.
    reload: Option<Box<dyn Fn() -> Result<Config, Error> + Send>>,
}

impl ConfigFlags {
    pub fn load(&self) -> Result<Sources> {
        self.load_with(None, true)
    }

    /// For files that are already known.
    pub fn load_files(&self, paths: Vec<PathBuf>, environment: &Environment) -> Result<Sources> {
        let config = self.read(&paths, environment)?;
        Ok(Sources { paths, ..Sources::new(config, Folders::find(environment)?) })
    }

    /// For a command that needs no server, and takes the user's settings if there are any.
    pub fn load_if_any(&self) -> Result<Sources> {
        let has_own = Folders::find(&Environment::of_process())?.config_file.exists();
        self.load_with((!has_own).then(Vec::new), false)
    }

    pub fn load_for_serving(&self, tool_search: Option<Deferral>) -> Result<Sources> {
        // A gateway that lacks its own config must not serve another client's.
        let mut sources = self.load_with(None, false)?;
        let (flags, paths, environment) =
            (self.clone(), sources.paths.clone(), sources.config.environment.clone());
        let with_mode = move |mut config: Config| {
            config.settings.tool_search = tool_search.unwrap_or(config.settings.tool_search);
            config
        };
        sources.reload = Some(Box::new(move || flags.read(&paths, &environment).map(with_mode)));
        Ok(Sources { config: with_mode(sources.config), ..sources })
    }

    fn read(&self, paths: &[PathBuf], environment: &Environment) -> Result<Config, Error> {
        let mut config = Config::load(paths, environment)?;
        current_rules::add_to(&mut config);
        let own = Folders::find(environment)?.config_file;
        if paths != [own] || !self.config.is_empty() {
            config.named_files = paths.iter().flat_map(std::path::absolute).collect();
        }
        self.model.iter().for_each(|name| config.settings.set_model(name));
        Ok(config)
    }

    fn load_with(&self, catalog: Option<Vec<Arc<Server>>>, may_imply: bool) -> Result<Sources> {
        let mut environment = Environment::of_process();
        let folders = Folders::find(&environment)?;
        let is_unnamed = self.config.is_empty() && catalog.is_none();
        let mut paths = Vec::new();
        if self.client.is_some() || (is_unnamed && may_imply) {
            for gateway in gateways::implied(self.client, &environment, &folders)? {
                environment = gateway.environment(&environment);
                paths.extend(gateway.configs);
            }
        }
        paths.extend(self.config.iter().cloned());
        if paths.is_empty() && is_unnamed {
            if !folders.config_file.exists() {
                bail!(
                    "no config: run `toolscout setup` or `toolscout add`, pass --config FILE, or create {}",
                    folders.config_file.display()
                );
            }
            paths.push(folders.config_file);
        }
        let sources = self.load_files(paths, &environment)?;
        let catalog = catalog.unwrap_or_default();
        let limit = sources.config.settings.limits.tools;
        if catalog.iter().map(|server| server.tools.len()).sum::<usize>() > limit {
            bail!("the catalog has more than {limit} tools (limits.tools)");
        }
        Ok(Sources { catalog, ..sources })
    }
}

impl ToolFlags {
    pub fn load(&self) -> Result<Sources> {
        self.load_noting(|server, tool| tracing::warn!("{server}: {tool}"))
    }

    /// Hands each malformed tool of the catalog file to `skipped`, with its server's name.
    pub fn load_noting(&self, mut skipped: impl FnMut(&str, MalformedTool)) -> Result<Sources> {
        let catalog = self.catalog.as_ref().map(|path| {
            let text = read_text(path)?;
            // A large catalog is written by a program, and is spared the second pass.
            match catalog_file::read(&text, &mut skipped) {
                Err(catalog_file::Error::Syntax(_)) => {
                    catalog_file::read(&plain_json(&text), skipped)
                }
                outcome => outcome,
            }
            .with_context(|| path.display().to_string())
        });
        self.config.load_with(catalog.transpose()?, true)
    }
}

impl Sources {
    pub fn new(config: Config, folders: Folders) -> Self {
        Self { config, folders, catalog: Vec::new(), paths: Vec::new(), reload: None }
    }

    /// Keeps the other servers from starting. They stay in the config, which keeps their variables
    /// from these. No names means all.
    pub fn narrow_to(&mut self, names: &[String]) -> Result<()> {
        names.iter().try_for_each(|name| self.server(name).map(drop))?;
        for server in self.config.servers.iter_mut().filter(|_| !names.is_empty()) {
            server.disabled |= !names.contains(&server.name);
        }
        Ok(())
    }

    pub fn server(&self, name: &str) -> Result<&ServerConfig> {
        find_server(&self.config, name)
    }

    /// Runs `work` on an engine, or until a signal makes it end with `interrupted`. Either way no
    /// server is left running.
    pub async fn run(
        self,
        interrupted: ExitCode,
        work: impl AsyncFnOnce(&Arc<Engine>) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let stop_request = stop_request()?;
        let until_stopped = async |engine: &Arc<Engine>| {
            tokio::select! {
                outcome = work(engine) => outcome,
                () = stop_request => Ok(interrupted),
            }
        };
        self.run_to_the_end(until_stopped).await
    }

    /// The same for work that listens for signals itself.
    pub async fn run_to_the_end(
        self,
        work: impl AsyncFnOnce(&Arc<Engine>) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let engine = Engine::start(self.config, &self.folders, self.catalog);
        if let Some(reload) = self.reload {
            let rules = current_rules::files(engine.config());
            engine.follow(self.paths.into_iter().chain(rules).collect(), reload);
        }
        let outcome = work(&engine).await;
        engine.stop().await;
        // Freeing a large catalog piece by piece would only delay the exit.
        std::mem::forget(engine);
        outcome
    }
}

pub fn find_server<'a>(config: &'a Config, name: &str) -> Result<&'a ServerConfig> {
    config.servers.iter().find(|server| server.name == name).with_context(|| {
        let names: Vec<_> = config.servers.iter().map(|server| server.name.as_str()).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("there is no server {name:?}; the config has: {known}")
    })
}
