//! `tokio::net::UdpSocket`.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Poll;

use minirace_core::net::Instant;

use super::{Alarm, Host, Outage, Process, now, with_alarm};
use crate::{dice, judge};

/// About what Linux's default buffer holds.
const MAX_WAITING: usize = 256;
const FIRST_FREE_PORT: u16 = 32_768;

struct Inbox {
    host: Host,
    /// In the order of arrival.
    datagrams: VecDeque<(Instant, SocketAddr, Vec<u8>)>,
    reader: Option<Arc<Alarm>>,
}

thread_local! {
    /// By port. No two machines use the same.
    static INBOXES: RefCell<BTreeMap<u16, Inbox>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct UdpSocket {
    host: Host,
    port: u16,
}

impl UdpSocket {
    /// With port 0 it takes the lowest that is free, so it may get what was meant for the last.
    pub async fn bind(address: SocketAddr) -> io::Result<Self> {
        let host = Process::current().host;
        INBOXES.with_borrow_mut(|inboxes| {
            let first = if address.port() == 0 { FIRST_FREE_PORT } else { address.port() };
            let port = (first..u16::MAX).find(|port| !inboxes.contains_key(port));
            let port = port.ok_or(io::ErrorKind::AddrInUse)?;
            inboxes.insert(port, Inbox { host, datagrams: VecDeque::new(), reader: None });
            Ok(Self { host, port })
        })
    }

    pub async fn writable(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn try_send_to(&self, bytes: &[u8], to: SocketAddr) -> io::Result<usize> {
        INBOXES.with_borrow_mut(|inboxes| {
            if let Some(inbox) = inboxes.get_mut(&to.port()).filter(|it| it.host.ip() == to.ip()) {
                self.carry(bytes, inbox);
            }
        });
        Ok(bytes.len())
    }

    fn carry(&self, bytes: &[u8], inbox: &mut Inbox) {
        let (client, way) = if self.host == Host::RELAY {
            (inbox.host, Outage::Down)
        } else {
            (self.host, Outage::Up)
        };
        let (arrivals, ends) = client.path(|it| (it.links[way as usize].datagram(now()), it.ends));
        let is_on = |outage: Outage| now() < ends[outage as usize];
        let from = SocketAddr::new(self.host.ip(), self.port);
        for at in arrivals.filter(|_| !is_on(way) && !is_on(Outage::Udp)) {
            let mut bytes = bytes.to_vec();
            if is_on(Outage::Damage) && dice::one_in(2) {
                if dice::one_in(4) {
                    inbox.take(at + dice::millis(100..=3000), from, bytes.clone());
                }
                dice::damage(&mut bytes);
                judge::count("datagrams damaged");
            }
            inbox.take(at, from, bytes);
        }
    }

    pub async fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        let (_, from, bytes) = poll_fn(|_| {
            INBOXES.with_borrow_mut(|inboxes| {
                inboxes.get_mut(&self.port).map_or(Poll::Pending, Inbox::poll)
            })
        })
        .await;
        let len = bytes.len().min(buffer.len());
        buffer[..len].copy_from_slice(&bytes[..len]);
        Ok((len, from))
    }
}

impl Inbox {
    fn take(&mut self, at: Instant, from: SocketAddr, bytes: Vec<u8>) {
        if self.datagrams.len() < MAX_WAITING {
            let place = self.datagrams.partition_point(|(earlier, ..)| *earlier <= at);
            self.datagrams.insert(place, (at, from, bytes));
            self.reader.iter().for_each(|reader| reader.ring_by(at));
        }
    }

    fn poll(&mut self) -> Poll<(Instant, SocketAddr, Vec<u8>)> {
        match self.datagrams.front() {
            Some(&(at, ..)) if at <= now() => {
                return self.datagrams.pop_front().map_or(Poll::Pending, Poll::Ready);
            }
            Some(&(at, ..)) => with_alarm(|alarm| alarm.ring_by(at)),
            None => {}
        }
        self.reader.get_or_insert_with(|| with_alarm(Arc::clone));
        Poll::Pending
    }
}

impl Drop for UdpSocket {
    fn drop(&mut self) {
        INBOXES.with_borrow_mut(|inboxes| inboxes.remove(&self.port));
    }
}

pub(super) fn reset() {
    INBOXES.take();
}
