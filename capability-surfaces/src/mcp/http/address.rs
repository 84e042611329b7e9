//! Where the endpoint lives, and which `Host` and `Origin` headers may reach it.

use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use url::{Host, Url};

use crate::mcp::Error;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

#[derive(Clone)]
pub(super) struct Address {
    url: Url,
    /// The URL as it was given, which is what tokens and clients compare.
    pub(super) resource: String,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Address {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let url = web_url(text)?;
        if url.query().is_some() || url.fragment().is_some() || url.authority().contains('@') {
            return Err(Error::Setting(
                "the MCP endpoint's URL must have no query, fragment, user or password".into(),
            ));
        }
        let mut hosts = Vec::from_iter(url.host_str().map(str::to_owned));
        if is_loopback(&url) {
            hosts.extend(LOOPBACK.map(str::to_owned));
        }
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let origins = hosts.iter().map(|host| format!("{}://{host}{port}", url.scheme())).collect();
        Ok(Self { url, resource: text.to_owned(), hosts, origins })
    }

    pub(super) fn allow_host(&mut self, name: String) {
        self.hosts.push(without_port(&name).to_owned());
    }

    pub(super) fn allow_origin(&mut self, origin: &str) -> Result<(), Error> {
        self.origins.push(web_url(origin)?.origin().ascii_serialization());
        Ok(())
    }

    pub(super) fn path(&self) -> &str {
        self.url.path()
    }

    /// As RFC 9728 places it: between the host and the resource's own path.
    pub(super) fn metadata_path(&self) -> String {
        let path = if self.path() == "/" { "" } else { self.path() };
        format!("/.well-known/oauth-protected-resource{path}")
    }

    pub(super) fn metadata_url(&self) -> String {
        self.url.origin().ascii_serialization() + &self.metadata_path()
    }

    /// Stops DNS rebinding, and pages of other sites.
    pub(super) fn admits(&self, request: &Parts) -> Result<(), &'static str> {
        let mut hosts = request.headers.get_all(HOST).into_iter();
        let host = match (hosts.next(), hosts.next()) {
            (Some(host), None) => host.to_str().ok().map(without_port),
            (None, _) => request.uri.host(),
            _ => None,
        };
        if !host.is_some_and(|host| self.hosts.iter().any(|own| own.eq_ignore_ascii_case(host))) {
            return Err("This server does not answer to that Host. `Http::allow_host` adds one.");
        }
        let is_own = |origin: &[u8]| {
            self.origins.iter().any(|own| own.as_bytes().eq_ignore_ascii_case(origin))
        };
        if !request.headers.get_all(ORIGIN).iter().all(|origin| is_own(origin.as_bytes())) {
            return Err(
                "This server does not serve pages of that Origin. `Http::allow_origin` adds one.",
            );
        }
        Ok(())
    }
}

fn without_port(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    }
}

pub(super) fn web_url(text: &str) -> Result<Url, Error> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(Error::Setting(format!("{text:?} must start with http:// or https://"))),
        Err(cause) => Err(Error::Setting(format!("{text:?} is not a URL: {cause}"))),
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
