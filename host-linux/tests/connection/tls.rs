//! `wss://`, with an authority that each test makes for itself.

use std::fs;

use minirace_relay::{Directory, Tls};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::nodes::node;
use super::*;

/// Writes a new authority, and a certificate for 127.0.0.1 that it has signed.
fn issue(folder: &TempDir, authority: &str) -> Tls {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, authority);
    let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let (params, key) =
        (CertificateParams::new(["127.0.0.1".into()]), KeyPair::generate().unwrap());
    let certificate = params.unwrap().signed_by(&key, &issuer).unwrap();
    let write = |name, pem: String| {
        fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name)
    };
    write("ca.pem", issuer.pem());
    Tls {
        certificate: write("cert.pem", certificate.pem()),
        key: write("key.pem", key.serialize_pem()),
    }
}

async fn start(tls: Tls) -> Result<Relay, String> {
    let mut settings = minirace_relay::Config::any_port();
    settings.tls = Some(tls);
    Relay::start(settings).await.map_err(|error| error.to_string())
}

fn trusting(folder: &TempDir, relay: &Relay) -> Config {
    let mut config = config(format!("wss://127.0.0.1:{}", relay.ports().http).parse().unwrap());
    config.ca_file = Some(folder.path().join("ca.pem"));
    config
}

#[tokio::test]
async fn a_private_authority_must_be_named_and_a_renewed_certificate_is_taken_up() {
    let folder = TempDir::new().unwrap();
    let relay = start(issue(&folder, "old")).await.unwrap();
    let mut wary = trusting(&folder, &relay);
    wary.ca_file = None;
    let error = Connection::connect(wary).await.unwrap_err().to_string();
    assert!(error.contains("--ca-file"), "{error}");
    let (mut ada, _) = enter_any(trusting(&folder, &relay)).await;

    issue(&folder, "new");
    let bob = Connection::spawn(trusting(&folder, &relay)).unwrap();
    bob.send(Outgoing::join("r", &JoinOptions::default())).unwrap();
    roster_of(&mut ada, 2).await;
}

#[tokio::test]
async fn plain_http_and_the_wrong_files_get_their_cause() {
    let (folder, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let Tls { certificate, key } = issue(&folder, "one");
    for (certificate, key, cause) in [
        (&certificate, &issue(&other, "other").key, "is not the key of"),
        (&key, &key, "must hold a certificate"),
        (&certificate, &certificate, "must hold an unencrypted private key"),
    ] {
        let error = start(Tls { certificate: certificate.clone(), key: key.clone() }).await;
        assert!(error.as_ref().unwrap_err().contains(cause), "{error:?}");
    }
    let relay = start(Tls { certificate, key: key.clone() }).await.unwrap();
    let mut config = trusting(&folder, &relay);
    config.ca_file = Some(key);
    assert!(Connection::spawn(config).unwrap_err().to_string().contains("an authority's"));

    let mut socket =
        tokio::net::TcpStream::connect(("127.0.0.1", relay.ports().http)).await.unwrap();
    socket.write_all(b"GET / HTTP/1.1\r\n\r\n").await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("use https://"), "{answer}");
}

#[tokio::test]
async fn a_client_that_came_by_tls_is_not_led_off_it() {
    let (folder, directory) = (TempDir::new().unwrap(), Directory::in_memory());
    let secure = node(&directory, |settings| settings.tls = Some(issue(&folder, "one"))).await;
    let plain = node(&directory, |_| {}).await;
    let (_ada, _) = enter_any(config(tcp(plain.ports().tcp))).await;
    let mut bob = Connection::connect(trusting(&folder, &secure)).await.unwrap();
    bob.send(Outgoing::join("r", &JoinOptions::default())).unwrap();
    until(&mut bob, |it| matches!(it, Event::Error(it) if it.code == "no_route").then_some(()))
        .await;
    bob.send(Outgoing::join("own", &JoinOptions::default())).unwrap();
    assert_eq!(roster_of(&mut bob, 1).await.room, "own");
    assert_eq!(plain.stats().welcomed, 1);
}
