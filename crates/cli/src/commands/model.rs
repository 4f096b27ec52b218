use std::process::ExitCode;

use anyhow::Context;
use toolscout_config::{DEFAULT_MODEL, Environment, Folders};
use toolscout_encoder::{Source, Store};

use crate::output::print_text;
use crate::progress::Progress;
use crate::signals::stop_request;

/// Look after the models that search by meaning
#[derive(clap::Subcommand)]
pub enum Model {
    /// Download a model and check its files
    #[command(after_help = "Example:\n  toolscout model pull multilingual")]
    Pull {
        /// english (90 MB), multilingual (480 MB), a hub name or a folder
        #[arg(default_value = DEFAULT_MODEL)]
        name: String,
    },
}

impl Model {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Pull { name } = self;
        if name == "none" {
            print_text("The model none needs no download.")?;
            return Ok(ExitCode::SUCCESS);
        }
        let environment = Environment::of_process();
        let store = Store::new(&Folders::find(&environment)?.cache, &environment);
        let (source, bar) = (Source::parse(&name)?, Progress::new());
        let progress = |bytes, of| bar.download(bytes, of);
        tokio::select! {
            model = store.pull(&source, &progress) => model.with_context(|| format!("the model {name}"))?,
            () = stop_request()? => return Ok(ExitCode::FAILURE),
        };
        drop(bar);
        print_text(format!("The model {name} is ready."))?;
        Ok(ExitCode::SUCCESS)
    }
}
