//! Which URLs a server may send us to, and where its documents are looked for.

use std::net::IpAddr;

use url::{Host, Url};

use crate::Error;
use crate::error::quoted;

#[derive(Clone, Copy)]
pub(super) struct Guard {
    /// Only a server on this machine may point at this machine.
    pub allows_loopback: bool,
}

impl Guard {
    pub fn check(self, what: &str, text: &str) -> Result<Url, Error> {
        let refuse = |problem| {
            let shown = quoted(text.split('?').next().unwrap_or_default());
            Err(Error::invalid(format!("{what}, {shown}, {problem}")))
        };
        let Ok(url) = Url::parse(text) else { return refuse("is not a URL") };
        let is_link_local = address(&url).is_some_and(|address| match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        });
        match (url.scheme(), is_loopback(&url)) {
            ("http" | "https", true) if self.allows_loopback => Ok(url),
            (_, true) if !self.allows_loopback => {
                refuse("is on this machine, and the server is not")
            }
            _ if is_link_local => refuse("is a link-local address"),
            ("https", _) => Ok(url),
            _ => refuse("does not use https"),
        }
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    name.rsplit('.').next() == Some("localhost")
        || address(url).is_some_and(|address| address.is_loopback() || address.is_unspecified())
}

fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

/// The name of the server at `url` if it gives itself none.
pub(super) fn canonical(url: &Url) -> String {
    url.origin().ascii_serialization() + if url.path() == "/" { "" } else { url.path() }
}

/// Whether tokens for `resource` are meant for the server at `url`.
pub(super) fn covers(resource: &str, url: &Url) -> bool {
    Url::parse(resource).is_ok_and(|resource| {
        let rest = url.path().strip_prefix(resource.path().trim_end_matches('/'));
        resource.origin() == url.origin()
            && resource.fragment().is_none()
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

/// RFC 9728, in the order that MCP sets.
pub(super) fn of_resource_metadata(server: &Url) -> Vec<Url> {
    const NAME: &str = "/.well-known/oauth-protected-resource";
    on_origin(server, &[format!("{NAME}{}", server.path().trim_end_matches('/')), NAME.into()])
}

/// RFC 8414 and OpenID Connect Discovery, in the order that MCP sets.
pub(super) fn of_provider_metadata(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let paths = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    on_origin(issuer, &paths)
}

fn on_origin(url: &Url, paths: &[String]) -> Vec<Url> {
    let origin = url.origin().ascii_serialization();
    let mut urls: Vec<_> =
        paths.iter().flat_map(|path| Url::parse(&format!("{origin}{path}"))).collect();
    urls.dedup();
    urls
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_server_may_name_only_https_urls_elsewhere() {
        let allows = |url| Guard { allows_loopback: false }.check("it", url).is_ok();
        assert!(allows("https://login.example.com/authorize"));
        for url in [
            "http://login.example.com/",
            "https://localhost/",
            "https://a.localhost./",
            "https://[::ffff:127.0.0.1]/",
            "https://0.0.0.0/",
            "https://169.254.0.1/",
            "file:///etc/hosts",
            "javascript:alert(1)",
            "--help",
        ] {
            assert!(!allows(url), "{url}");
        }
    }

    #[test]
    fn a_local_server_may_also_name_plain_http_on_loopback() {
        let allows = |url| Guard { allows_loopback: true }.check("it", url).is_ok();
        assert!(allows("http://127.0.0.1:8000/token") && allows("http://localhost:8000/token"));
        assert!(!allows("http://localhost.example.com/") && !allows("ftp://localhost/"));
    }

    #[test]
    fn a_resource_covers_its_own_path_and_those_below() {
        let server = Url::parse("https://a.test/team/mcp?key=1").unwrap();
        for resource in ["https://a.test", "https://a.test/team/", "https://A.test:443/team/mcp"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in ["https://a.test/te", "https://b.test/team/mcp", "http://a.test/", "a"] {
            assert!(!covers(resource, &server), "{resource}");
        }
    }
}
