//! Text to vectors, on the CPU: model download, eight-bit inference and a vector cache.
//!
//! A [`Source`] names a model. A [`Store`] fetches it into the Hugging Face cache and quantises it
//! once into toolscout's. The [`Model`] that it opens encodes a catalog's texts, remembering each
//! vector on disk, and is the [`Encoder`](toolscout_search::Encoder) of an index.
//!
//! ```no_run
//! use toolscout_config::Environment;
//! use toolscout_encoder::{Pace, Source, Store};
//!
//! # async fn example() -> Result<(), toolscout_encoder::Error> {
//! let store = Store::new("cache".as_ref(), &Environment::of_process());
//! let model = store.pull(&Source::parse("english")?, &|_, _| {}).await?;
//! let vectors = model.vectors(&["send a message".into()], Pace::Full, &|_, _| true)?;
//! assert_eq!(vectors.width, 384);
//! # Ok(()) }
//! ```

mod attention;
mod bert;
mod bulk;
mod error;
mod hub;
mod lane;
mod linear;
mod model;
mod source;
mod store;
mod vector_cache;
mod weights;

pub use error::Error;
pub use lane::Pace;
pub use model::Model;
pub use source::Source;
pub use store::Store;
