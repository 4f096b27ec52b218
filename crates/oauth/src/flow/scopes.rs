//! Which scopes a login asks for.

use super::discovery::Found;
use crate::challenge::add_scopes;
use crate::grant::Grant;

pub(super) const OFFLINE_ACCESS: &str = "offline_access";

pub(super) fn choose(
    configured: &[String],
    found: &Found,
    previous: Option<&Grant>,
) -> Vec<String> {
    let mut scopes = Vec::new();
    let sources = [configured, &found.challenge.scopes, &found.resource_scopes];
    add_scopes(&mut scopes, sources.into_iter().find(|it| !it.is_empty()).unwrap_or_default());
    // A step up must not cost what was granted before, unless the user has changed the config.
    if let Some(previous) = previous
        && previous.issuer == found.provider.issuer
        && previous.configured_scopes == configured
    {
        add_scopes(&mut scopes, &previous.scopes);
    }
    add_scopes(&mut scopes, &found.challenge.missing_scopes);
    // Alone, it would replace the server's default scopes.
    if !scopes.is_empty() && found.provider.scopes.iter().any(|scope| scope == OFFLINE_ACCESS) {
        add_scopes(&mut scopes, [OFFLINE_ACCESS]);
    }
    scopes
}
