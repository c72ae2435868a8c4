//! Which web pages may open a WebSocket.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Uri};

/// A site whose pages may open WebSockets: `https://HOST[:PORT]`, `http://HOST[:PORT]`, or `*` for
/// every site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Option<Site>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Site {
    secure: bool,
    /// In lower case.
    host: String,
    port: u16,
}

impl Site {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
        let (secure, default_port) = match uri.scheme_str()? {
            "http" => (false, 80),
            "https" => (true, 443),
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty() && !host.contains('*'))?;
        let port = match uri.authority()?.as_str().strip_prefix(host)? {
            "" => default_port,
            port => port.strip_prefix(':')?.parse().ok()?,
        };
        let is_bare = uri.path() == "/" && uri.query().is_none();
        is_bare.then(|| Self { secure, host: host.to_owned(), port })
    }

    fn scheme(&self) -> &'static str {
        if self.secure { "https" } else { "http" }
    }

    /// Whether no stranger's DNS server can point this name at the machine.
    fn is_pinned(&self) -> bool {
        self.host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || !self.host.contains('.')
            || [".localhost", ".local"].iter().any(|suffix| self.host.ends_with(suffix))
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Site::parse(text) {
            None if text != "*" => Err(format!(
                "{text:?} is not an origin; write https://HOST or http://HOST:PORT with no path, \
                 or * for every site"
            )),
            site => Ok(Self(site)),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(site) => write!(f, "{}://{}:{}", site.scheme(), site.host, site.port),
            None => f.write_str("*"),
        }
    }
}

/// Judges a request for a WebSocket by its `Origin`. A relay does this for every WebSocket on its
/// port; call it yourself only in a server of your own.
///
/// It passes with no `Origin`, which is not a browser; with one that is `allowed`; or with that of
/// its own `Host`. Say `private` when the request came to a loopback address: the `Host` must then
/// be an IP address or a local name, since any site can point its own name at 127.0.0.1.
///
/// # Errors
/// The text to send with status 403.
pub fn check_origin(headers: &HeaderMap, allowed: &[Origin], private: bool) -> Result<(), String> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let site = origin.to_str().ok().and_then(Site::parse);
    let is_own = site.as_ref().is_some_and(|site| {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        let own = host.and_then(|host| Site::parse(&format!("{}://{host}", site.scheme())));
        own.as_ref() == Some(site) && (!private || site.is_pinned())
    });
    if is_own || allowed.iter().any(|Origin(allowed)| allowed.is_none() || *allowed == site) {
        return Ok(());
    }
    let shown = site.map_or_else(|| "*".to_owned(), |site| Origin(Some(site)).to_string());
    Err(format!(
        "a page from another site may not open a WebSocket here; to let it, start the server with \
         --allow-origin '{shown}'"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(origin: &str, host: &str, allowed: &[&str], private: bool) -> bool {
        let headers = [(ORIGIN, origin), (HOST, host)].map(|(k, v)| (k, v.parse().unwrap()));
        let allowed: Vec<Origin> = allowed.iter().map(|text| text.parse().unwrap()).collect();
        check_origin(&HeaderMap::from_iter(headers), &allowed, private).is_ok()
    }

    #[test]
    fn the_servers_own_page_and_a_native_client_pass() {
        assert_eq!(check_origin(&HeaderMap::new(), &[], true), Ok(()));
        for host in ["127.0.0.1:7788", "[::1]:7788", "localhost:7788", "den.local", "den:80"] {
            assert!(passes(&format!("http://{host}"), host, &[], true), "{host}");
        }
        assert!(passes("https://race.example", "Race.Example:443", &[], false));
    }

    #[test]
    fn a_foreign_page_passes_only_if_allowed() {
        for origin in ["http://other.example", "http://127.0.0.1:8000", "null", "file://", ""] {
            assert!(!passes(origin, "127.0.0.1:7788", &["https://other.example"], false));
            assert!(passes(origin, "127.0.0.1:7788", &["*"], true));
        }
        assert!(passes("https://other.example", "den", &["HTTPS://Other.example:443/"], true));
    }

    #[test]
    fn a_public_name_pointed_at_loopback_is_foreign() {
        for host in ["other.example:7788", "localhost.other.example", "127.0.0.1.other.example"] {
            assert!(!passes(&format!("http://{host}"), host, &[], true), "{host}");
        }
    }

    #[test]
    fn a_setting_that_could_never_match_is_refused() {
        for text in ["a.example", "ws://a", "http://a/b", "http://*.a", "http://u@a", "http://a:x"]
        {
            assert!(text.parse::<Origin>().unwrap_err().contains("write https://HOST"), "{text}");
        }
    }
}
