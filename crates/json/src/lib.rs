//! JSON read and written one level at a time, so that what passes through stays as it was.
//!
//! [`Raw`] is the text of one value. [`Object`] splits an object into its members without
//! decoding them, and [`ObjectWriter`] joins members again. Unknown fields, key order and numbers
//! of any length survive the trip. [`Outline`] reads what it can of text too large or too broken
//! to parse.
//!
//! ```
//! use toolscout_json::{Object, ObjectWriter};
//!
//! let call = Object::parse(r#"{"id":1,"amount":123456789012345678901234567890}"#)?;
//! let relayed = ObjectWriter::new().string("id", "a").members(&call, &["id"]).finish();
//! assert_eq!(relayed, r#"{"id":"a","amount":123456789012345678901234567890}"#);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod object;
mod outline;
mod raw;
mod scan;
mod writer;

pub use object::Object;
pub use outline::Outline;
pub use raw::Raw;
pub use scan::nests_deeper_than;
pub use writer::{ObjectWriter, array, quote};
