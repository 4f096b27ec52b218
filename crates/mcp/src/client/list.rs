use std::collections::HashSet;
use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw};

use super::{Connection, RequestError};

#[derive(Clone, Copy, Debug)]
pub struct ListLimits {
    pub pages: usize,
    pub items: usize,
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
        for _ in 0..limits.pages {
            let page = self.request(method, ObjectWriter::new().optional("cursor", cursor)).await?;
            let page = Object::parse(&page).unwrap_or_default();
            // Go writes an empty list as `null`.
            let listed =
                page.array(key).or(page.get(key).filter(|all| all.is_null()).map(|_| Vec::new()));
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
