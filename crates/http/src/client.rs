use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::redirect::Policy;

pub const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn client() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("toolscout/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
}

/// The root cause of `error`. Its URL is left out, since that may hold a key.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Follows a redirect only if it keeps the origin, so that no credential goes elsewhere, and the
/// method, so that no POST becomes a GET.
pub fn same_origin_only() -> Policy {
    same_origin_if(|status| [307, 308].contains(&status.as_u16()))
}

/// Follows the redirects that keep the origin and have a status that `is_followed`.
pub fn same_origin_if(is_followed: fn(StatusCode) -> bool) -> Policy {
    Policy::custom(move |hop| match hop.previous() {
        all @ [first, ..]
            if first.origin() == hop.url().origin()
                && all.len() <= MAX_REDIRECTS
                && is_followed(hop.status()) =>
        {
            hop.follow()
        }
        _ => hop.stop(),
    })
}
