use super::{Catalog, ToolId, names};

const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f64 = 0.6;

/// No name is this long, and comparing costs the product of the lengths.
const MAX_COMPARED_BYTES: usize = 200;

impl Catalog {
    /// The tools that an unknown `name` may have meant, likeliest first.
    pub fn suggest(&self, name: &str) -> Vec<ToolId> {
        if name.len() > MAX_COMPARED_BYTES {
            return Vec::new();
        }
        let typed = name.strip_prefix(names::CLIENT_PREFIX).unwrap_or(name);
        let (typed_server, typed_tool) = typed.rsplit_once(names::SEPARATOR).unwrap_or(("", typed));
        let (whole, typed_server, typed_tool) = (bare(typed), bare(typed_server), bare(typed_tool));

        let mut close = Vec::new();
        for (server, ids) in self.servers() {
            let server_name = bare(&server.name);
            let server_similarity = similarity(&typed_server, &server_name);
            for id in ids {
                let tool = bare(self[id].tool().name());
                let mut score = similarity(&typed_tool, &tool);
                if typed_server.is_empty() {
                    score =
                        score.max(similarity(&whole, &[server_name.as_slice(), &tool].concat()));
                }
                if score >= MIN_SIMILARITY {
                    close.push((score + server_similarity / 4.0, id));
                }
            }
        }
        close.sort_by(|a, b| b.0.total_cmp(&a.0));
        close.into_iter().take(MAX_SUGGESTIONS).map(|(_, id)| id).collect()
    }
}

/// Case and punctuation are what models most often get wrong, so they don't count.
fn bare(name: &str) -> Vec<char> {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).take(MAX_COMPARED_BYTES).collect()
}

fn similarity(typed: &[char], name: &[char]) -> f64 {
    let (shorter, longer) = (typed.len().min(name.len()), typed.len().max(name.len()));
    if shorter == 0 {
        return 0.0;
    }
    let coverage = shorter as f64 / longer as f64;
    // `post_message` for `slack_post_message`.
    if shorter >= 4 && (name.ends_with(typed) || name.starts_with(typed)) {
        return MIN_SIMILARITY + (1.0 - MIN_SIMILARITY) * coverage;
    }
    if coverage < MIN_SIMILARITY {
        return 0.0;
    }
    1.0 - strsim::generic_damerau_levenshtein(typed, name) as f64 / longer as f64
}
