//! Tells the application's own pages from other sites, by headers that a page cannot set.

use axum::http::header::{HOST, ORIGIN, UPGRADE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method};

/// Whether a page from another origin, other than a `trusted` one, made the browser send this request.
///
/// A request with neither `Sec-Fetch-Site` nor `Origin` is a plain read or does not come from a browser.
pub(super) fn is_foreign(request: &Parts, trusted: &[String]) -> bool {
    let header = |name: &str| request.headers.get(name).map(HeaderValue::as_bytes);
    let origin = header(ORIGIN.as_str());
    let is_trusted =
        |origin: &[u8]| trusted.iter().any(|own| own.as_bytes().eq_ignore_ascii_case(origin));
    // A link from elsewhere, such as to an approval, may open a page. The other site cannot read it.
    let follows_link = request.method == Method::GET
        && header("sec-fetch-dest") == Some(b"document")
        && !request.headers.contains_key(UPGRADE);
    if follows_link || origin.is_some_and(is_trusted) {
        return false;
    }
    match header("sec-fetch-site") {
        // `same-site` is foreign: a sibling subdomain, or another port of localhost, shares the cookies.
        Some(site) => site != b"same-origin" && site != b"none",
        // Browsers leave that header out over plain HTTP, and some leave it out of a WebSocket handshake.
        None => origin.is_some_and(|origin| !names_this_host(origin, request)),
    }
}

fn names_this_host(origin: &[u8], request: &Parts) -> bool {
    let named = origin.strip_prefix(b"https://").or_else(|| origin.strip_prefix(b"http://"));
    let host = (request.uri.authority().map(|authority| authority.as_str().as_bytes()))
        .or_else(|| request.headers.get(HOST).map(HeaderValue::as_bytes));
    named.zip(host).is_some_and(|(named, host)| named.eq_ignore_ascii_case(host))
}
