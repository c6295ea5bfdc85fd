//! The defence against DNS rebinding.

use std::net::{IpAddr, SocketAddr};

use axum::extract::Request;
use axum::http::header::HOST;
use axum::http::uri::Authority;

/// The hosts that a request may name.
pub(super) enum Hosts {
    Any,
    LoopbackOr(Vec<String>),
}

impl Hosts {
    pub(super) fn new(listening_on: SocketAddr, mut names: Vec<String>) -> Self {
        names.push("localhost".into());
        match is_loopback(listening_on.ip()) {
            true => Self::LoopbackOr(names),
            false => Self::Any,
        }
    }

    pub(super) fn allow(&self, request: &Request) -> bool {
        let Self::LoopbackOr(names) = self else {
            return true;
        };
        // HTTP/2 has the host in the URI.
        let header = || Authority::try_from(request.headers().get(HOST)?.as_bytes()).ok();
        let authority = request.uri().authority().cloned().or_else(header);
        authority.is_some_and(|authority| {
            let host = authority.host();
            host.trim_matches(['[', ']']).parse().is_ok_and(is_loopback)
                || names.iter().any(|name| name.eq_ignore_ascii_case(host))
        })
    }
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
