//! The flags that say where tools come from, and the engine that they make.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::Args;
use toolscout_config::{Config, Environment, Folders, read_text};
use toolscout_engine::Engine;
use toolscout_search::{Server, catalog_file};

use crate::signals::stop_request;

#[derive(Args)]
pub struct ConfigFlags {
    /// A config file such as .mcp.json; may be repeated [default: your own toolscout config]
    #[arg(long, short, value_name = "FILE")]
    config: Vec<PathBuf>,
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
    catalog: Vec<Arc<Server>>,
}

impl ConfigFlags {
    pub fn load(&self) -> Result<Sources> {
        self.load_with(None)
    }

    fn load_with(&self, catalog: Option<Vec<Arc<Server>>>) -> Result<Sources> {
        let environment = Environment::of_process();
        let folders = Folders::find(&environment)?;
        let mut paths = self.config.clone();
        if paths.is_empty() && catalog.is_none() {
            if !folders.config_file.exists() {
                bail!("no config: pass --config FILE, or create {}", folders.config_file.display());
            }
            paths.push(folders.config_file.clone());
        }
        let mut config = Config::load(&paths, &environment)?;
        config.named_files =
            self.config.iter().filter_map(|file| std::path::absolute(file).ok()).collect();
        self.model.iter().for_each(|name| config.settings.set_model(name));
        let catalog = catalog.unwrap_or_default();
        let limit = config.settings.limits.tools;
        if catalog.iter().map(|server| server.tools.len()).sum::<usize>() > limit {
            bail!("the catalog has more than {limit} tools (limits.tools)");
        }
        Ok(Sources { config, folders, catalog })
    }
}

impl ToolFlags {
    pub fn load(&self) -> Result<Sources> {
        let catalog = self.catalog.as_ref().map(|path| {
            let skipped = |server: &str, tool| tracing::warn!("{server}: {tool}");
            catalog_file::read(&read_text(path)?, skipped)
                .with_context(|| path.display().to_string())
        });
        self.config.load_with(catalog.transpose()?)
    }
}

impl Sources {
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
        let outcome = work(&engine).await;
        engine.stop().await;
        // Freeing a large catalog piece by piece would only delay the exit.
        std::mem::forget(engine);
        outcome
    }
}
