//! Keeps web pages from reaching a local service through the user's browser.

use axum::http::{HeaderMap, header};
use url::{Host, Url};

pub struct Guard<'a> {
    pub hosts: &'a [String],
    pub origins: &'a [String],
}

impl Guard<'_> {
    /// Why a request with these headers is refused, if it is.
    pub fn objection(&self, headers: &HeaderMap) -> Option<&'static str> {
        let all =
            |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
        if !all(header::HOST).all(|host| self.allows_host(host)) {
            return Some("this Host is not allowed; add it to toolscout.http.allowedHosts");
        }
        let is_allowed = all(header::ORIGIN).all(|origin| self.allows_origin(origin));
        (!is_allowed)
            .then_some("this Origin is not allowed; add it to toolscout.http.allowedOrigins")
    }

    /// Rebinding needs a name, so an address is always allowed.
    fn allows_host(&self, authority: &str) -> bool {
        let is_listed = |name: &str| {
            self.hosts.iter().any(|host| host == "*" || host.eq_ignore_ascii_case(name))
        };
        match Url::parse(&format!("http://{authority}")).as_ref().ok().and_then(Url::host) {
            Some(Host::Domain(name)) => {
                name == "localhost" || is_listed(name) || is_listed(authority)
            }
            address => address.is_some(),
        }
    }

    fn allows_origin(&self, origin: &str) -> bool {
        self.origins.iter().any(|listed| listed.trim_end_matches('/').eq_ignore_ascii_case(origin))
            || match Url::parse(origin).as_ref().ok().and_then(Url::host) {
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                None => false,
            }
    }
}
