use std::collections::HashSet;
use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Connection, RequestError};

#[derive(Clone, Copy, Debug)]
pub struct ListLimits {
    pub pages: usize,
    pub items: usize,
    /// Of all pages together.
    pub bytes: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("its list has no {0:?} array")]
    Malformed(&'static str),
    #[error("its list has more than {0} pages (limits.listPages)")]
    TooManyPages(usize),
    #[error("it lists more than {0} tools (limits.tools)")]
    TooManyItems(usize),
    #[error("its list has more than {0} bytes (limits.messageBytes)")]
    TooManyBytes(usize),
}

impl Connection {
    /// Every item under `key` on every page of `method`, as JSON text. A repeated cursor ends it.
    pub async fn list(
        self: &Arc<Self>,
        method: &str,
        key: &'static str,
        limits: ListLimits,
    ) -> Result<Vec<String>, ListError> {
        let mut items = Vec::new();
        let mut seen = HashSet::new();
        let mut cursor = None;
        let mut bytes = 0;
        for _ in 0..limits.pages {
            let page = self.request(method, ObjectWriter::new().optional("cursor", cursor)).await?;
            bytes += page.len();
            if bytes > limits.bytes {
                return Err(ListError::TooManyBytes(limits.bytes));
            }
            let page = Object::trusted(&page);
            let listed = match page.get(key) {
                // Go writes an empty list as `null`.
                Some(all) if all.is_null() => Some(Vec::new()),
                all => all.and_then(|all| all.first_items(limits.items.saturating_add(1))),
            };
            items.extend(listed.ok_or(ListError::Malformed(key))?.iter().map(Raw::to_string));
            if items.len() > limits.items {
                return Err(ListError::TooManyItems(limits.items));
            }
            cursor = page
                .given("nextCursor")
                .map(|next| next.to_string())
                .filter(|next| seen.insert(next.clone()));
            if cursor.is_none() {
                return Ok(items);
            }
        }
        Err(ListError::TooManyPages(limits.pages))
    }
}
