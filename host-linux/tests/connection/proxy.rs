//! Loopback proxies that a test can break.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::watch;

/// What a [`TcpProxy`] does. Any change ends the forwarding on the connections that it has.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Forward to this port.
    To(u16),
    /// Close every connection.
    Cut,
    /// Keep the present connections open but silent, and forward new ones to this port.
    Stall(u16),
}

pub struct TcpProxy {
    pub port: u16,
    route: watch::Sender<Route>,
}

impl TcpProxy {
    pub async fn start(route: Route) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let (route, routes) = watch::channel(route);
        tokio::spawn(async move {
            loop {
                let (client, _) = listener.accept().await.unwrap();
                tokio::spawn(forward(client, routes.clone()));
            }
        });
        Self { port, route }
    }

    pub fn set(&self, route: Route) {
        self.route.send_replace(route);
    }
}

async fn forward(mut client: TcpStream, mut routes: watch::Receiver<Route>) {
    let (Route::To(port) | Route::Stall(port)) = *routes.borrow_and_update() else { return };
    let Ok(mut relay) = TcpStream::connect(("127.0.0.1", port)).await else { return };
    tokio::select! {
        biased;
        _ = routes.changed() => {}
        _ = copy_bidirectional(&mut client, &mut relay) => return,
    }
    if matches!(*routes.borrow(), Route::Stall(_)) {
        std::future::pending::<()>().await;
    }
}

/// Carries one client's UDP, and counts what the client sends as on the wire.
pub struct UdpProxy {
    pub address: SocketAddr,
    pub blocked: AtomicBool,
    pub up_bytes: AtomicU64,
}

impl UdpProxy {
    pub async fn start(relay_port: u16) -> Arc<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        let proxy = Arc::new(Self { address, blocked: false.into(), up_bytes: 0.into() });
        let shared = proxy.clone();
        tokio::spawn(async move {
            let relay = SocketAddr::new(address.ip(), relay_port);
            let (mut client, mut buffer) = (relay, [0; 1500]);
            while let Ok((len, source)) = socket.recv_from(&mut buffer).await {
                if source != relay {
                    client = source;
                    shared.up_bytes.fetch_add(len as u64 + 28, SeqCst);
                }
                if !shared.blocked.load(SeqCst) {
                    let to = if source == relay { client } else { relay };
                    socket.send_to(&buffer[..len], to).await.unwrap();
                }
            }
        });
        proxy
    }
}
