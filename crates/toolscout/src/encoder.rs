use std::fmt;
use std::path::Path;
use std::sync::Arc;

use toolscout_config::{Environment, Folders};
use toolscout_encoder::{Model, Pace, Source, Store};

use crate::Error;

/// A small model, run on the CPU, that lets an [`Index`](crate::Index) rank by meaning as well as
/// by words. The vectors of tools are kept on disk, so each is computed once.
///
/// ```no_run
/// use toolscout::{Definition, Encoder, Index};
///
/// # async fn example() -> Result<(), toolscout::Error> {
/// let mut index = Index::new();
/// index.set_encoder(Encoder::load("english").await?);
/// index.add(Definition::new("get_forecast", "The weather in a city"))?;
/// println!("{}", index.search("will it rain tomorrow?", 5)?);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Encoder(Arc<Model>);

impl Encoder {
    /// Opens `english`, `multilingual`, a Hugging Face model or a folder, and downloads it first
    /// if need be. It shares its cache with the `toolscout` command.
    pub async fn load(name: &str) -> Result<Self, Error> {
        let folders = Folders::find(&Environment::of_process()).map_err(Error::config)?;
        Self::load_with_cache(name, &folders.cache).await
    }

    /// The same, with the prepared model and its vectors kept in the folder `cache`.
    pub async fn load_with_cache(name: &str, cache: &Path) -> Result<Self, Error> {
        Error::check_runtime()?;
        let unavailable = |error: toolscout_encoder::Error| Error::Encoder(error.to_string());
        let source = Source::parse(name).map_err(unavailable)?;
        let store = Store::new(cache, &Environment::of_process());
        match store.open(&source) {
            Some(model) => Ok(Self(model)),
            None => store.fetch(&source, &|_, _| {}).await.map(Self).map_err(unavailable),
        }
    }

    pub(crate) fn give_meaning(&self, index: &toolscout_search::Index) -> Result<(), String> {
        let texts = index.texts_for(self.0.as_ref());
        let vectors = self.0.vectors(&texts, Pace::Full, &|_, _| true);
        index.add_meaning(self.0.clone(), vectors.map_err(|error| error.to_string())?);
        Ok(())
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").finish_non_exhaustive()
    }
}
