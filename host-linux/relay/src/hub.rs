//! The board behind a lock, joined to the clock, the outgoing queues and the UDP socket.
//!
//! Tasks call straight into the board, which never waits, so nothing queues on the way in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use minirace_member::Delivery;
use minirace_member::transport::{Pushed, Queue};
use tokio::net::UdpSocket;
use tokio::time::Instant;

use crate::board::{Board, Entry, LinkId, Output};
use crate::limits::OUTBOX_BYTES;
use crate::{Referee, Stats};

pub(crate) type RefereeHook = Box<dyn Fn(Referee) + Send + Sync>;

/// What waits to be written to a link.
#[derive(Debug)]
pub(crate) enum Outbound {
    Frame(Bytes),
    Ping,
}

pub(crate) struct Hub {
    started: Instant,
    hook: Option<RefereeHook>,
    /// `None` after shutdown, which referees may outlive.
    running: Mutex<Option<Running>>,
}

struct Running {
    board: Board,
    outboxes: HashMap<LinkId, Arc<Queue<Outbound>>>,
    udp: Arc<UdpSocket>,
}

/// One link's hold on the hub. Dropping it closes the link, however its task ended.
pub(crate) struct Port {
    hub: Arc<Hub>,
    link: LinkId,
    pub outbox: Arc<Queue<Outbound>>,
}

impl Port {
    /// Calls the board about this link; `None` after shutdown.
    pub fn call(&self, action: impl FnOnce(&mut Board, u64, LinkId)) -> Option<()> {
        self.hub.call(|board, now_ms| action(board, now_ms, self.link))
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.call(Board::handle_closed);
    }
}

impl Hub {
    pub fn new(board: Board, udp: Arc<UdpSocket>, hook: Option<RefereeHook>) -> Arc<Self> {
        let running = Mutex::new(Some(Running { board, outboxes: HashMap::new(), udp }));
        Arc::new(Self { started: Instant::now(), hook, running })
    }

    /// A new link; `None` after shutdown.
    pub fn open(self: &Arc<Self>, entry: Entry) -> Option<Port> {
        let mut guard = self.lock();
        let running = guard.as_mut()?;
        let link = running.board.open(self.now_ms(), entry);
        Some(self.port(running, link))
    }

    /// Calls the board with the time, and carries out what it asks for; `None` after shutdown.
    pub fn call(self: &Arc<Self>, action: impl FnOnce(&mut Board, u64)) -> Option<()> {
        // Declared before the guard: a referee locks the hub when it is used or dropped.
        let mut referees = Vec::new();
        let mut guard = self.lock();
        let running = guard.as_mut()?;
        let now_ms = self.now_ms();
        action(&mut running.board, now_ms);
        while let Some(output) = running.board.poll_output() {
            match output {
                Output::Frame { link, payload, delivery } => {
                    running.push(now_ms, link, payload.len(), Outbound::Frame(payload), delivery);
                }
                Output::Ping(link) => {
                    running.push(now_ms, link, 0, Outbound::Ping, Delivery::Droppable);
                }
                Output::Close(link) => {
                    if let Some(outbox) = running.outboxes.remove(&link) {
                        outbox.close();
                    }
                }
                Output::Datagram { to, sealed } => {
                    if running.udp.try_send_to(&sealed, to).is_err() {
                        running.board.count_shed(1);
                    }
                }
                Output::Referee { link, session, room } => {
                    referees.push(Referee::new(self.port(running, link), session, room));
                }
            }
        }
        drop(guard);
        if let Some(hook) = &self.hook {
            referees.into_iter().for_each(hook);
        }
        Some(())
    }

    pub fn stats(&self) -> Stats {
        self.lock().as_ref().map_or_else(Stats::default, |running| Stats {
            queues: running.outboxes.len(),
            ..running.board.stats()
        })
    }

    /// Forgets everything and tells nobody, so that clients treat it as they would a crash.
    pub fn shut_down(&self) {
        if let Some(running) = self.lock().take() {
            running.outboxes.values().for_each(|outbox| outbox.close());
        }
    }

    fn port(self: &Arc<Self>, running: &mut Running, link: LinkId) -> Port {
        let outbox = Arc::new(Queue::new(OUTBOX_BYTES));
        running.outboxes.insert(link, outbox.clone());
        Port { hub: self.clone(), link, outbox }
    }

    fn now_ms(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }

    fn lock(&self) -> MutexGuard<'_, Option<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Running {
    fn push(&mut self, now_ms: u64, link: LinkId, len: usize, item: Outbound, delivery: Delivery) {
        let Some(outbox) = self.outboxes.get(&link) else { return };
        match outbox.push(item, len, delivery) {
            Pushed::Taken { shed } => self.board.count_shed(shed),
            Pushed::Full => {
                outbox.clear();
                self.board.handle_overflow(now_ms, link);
            }
            Pushed::Closed => {}
        }
    }
}
