//! Processes in virtual time, which can be frozen and killed.
//!
//! [`task`], [`time`] and [`net`] have the part of tokio's interface that the product uses. What
//! neither waits for time nor does I/O, such as channels and codecs, is tokio's own.

mod paths;
pub mod task;
mod tcp;
pub mod time;
mod udp;

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use minirace_core::net::Instant;
use minirace_core::net::bad_network::DriftingClock;

pub use self::paths::{Host, Outage};
use crate::dice;

pub mod net {
    pub use super::tcp::{TcpListener, TcpStream};
    pub use super::udp::UdpSocket;
}

/// Polls of tasks and of their `select!`s with no time passing, beyond which some loop never waits.
const MAX_TURNS_AT_ONCE: u32 = 100_000;
const NEVER: u64 = u64::MAX;

/// tokio's `select!`, with the branch that it tries first drawn from the seed.
#[macro_export]
#[doc(hidden)]
macro_rules! select {
    (biased; $($branches:tt)*) => { real_tokio::select!(biased; $($branches)*) };
    ($($branches:tt)*) => {
        real_tokio::select!(@{ start={ $crate::machines::turn() }; () } $($branches)*)
    };
}

/// When a task is next polled, in true microseconds. Each poll sets it afresh.
#[derive(Debug)]
struct Alarm {
    at_us: AtomicU64,
    is_aborted: AtomicBool,
}

impl Alarm {
    fn ring_by(&self, at: Instant) {
        self.at_us.store(self.at_us.load(Relaxed).min(at.to_micros()), Relaxed);
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.at_us.store(0, Relaxed);
    }
}

struct Task {
    process: Process,
    frozen_until_us: u64,
    alarm: Arc<Alarm>,
    /// `None` while it is being polled.
    future: Option<Pin<Box<dyn Future<Output = ()>>>>,
}

/// Tasks that share a clock and a fate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Process {
    id: u64,
    /// The process that this is a part of, or else its own id.
    whole: u64,
    pub host: Host,
    clock: DriftingClock,
}

thread_local! {
    static TASKS: RefCell<Vec<Task>> = const { RefCell::new(Vec::new()) };
    static NOW: Cell<Instant> = const { Cell::new(Instant::from_micros(0)) };
    static TURNS: Cell<u32> = const { Cell::new(0) };
    static PROCESS: Cell<Process> = Cell::default();
    static ALARM: RefCell<Option<Arc<Alarm>>> = const { RefCell::new(None) };
    /// Set while a process dies with its machine, so that its sockets send no goodbye.
    static IS_POWER_CUT: Cell<bool> = const { Cell::new(false) };
}

/// The true time.
pub fn now() -> Instant {
    NOW.get()
}

/// Counts a turn of some loop, and gives a number to choose a branch by.
pub fn turn() -> u32 {
    TURNS.set(TURNS.get() + 1);
    assert!(TURNS.get() < MAX_TURNS_AT_ONCE, "a task on {} spins", Process::current().host);
    dice::bits() as u32 >> 1
}

/// Calls `act` with the alarm of the task that is being polled.
fn with_alarm<T>(act: impl FnOnce(&Arc<Alarm>) -> T) -> T {
    ALARM.with_borrow(|alarm| act(alarm.as_ref().expect("only a task can wait")))
}

impl Process {
    pub fn new(host: Host) -> Self {
        let (id, drift_ppm) = (dice::bits(), dice::within(0..=1000) as i32 - 500);
        Self { id, whole: id, host, clock: DriftingClock::new(Instant::default(), drift_ppm) }
    }

    pub fn current() -> Self {
        PROCESS.get()
    }

    /// A part that shares this one's fate, and can also meet one of its own.
    pub fn part(self) -> Self {
        Self { id: dice::bits(), ..self }
    }

    pub fn spawn(self, future: impl Future<Output = ()> + 'static) {
        self.start(Box::pin(future));
    }

    fn start(self, future: Pin<Box<dyn Future<Output = ()>>>) -> Arc<Alarm> {
        let alarm = Arc::new(Alarm { at_us: 0.into(), is_aborted: false.into() });
        let task =
            Task { process: self, frozen_until_us: 0, alarm: alarm.clone(), future: Some(future) };
        TASKS.with_borrow_mut(|tasks| tasks.push(task));
        alarm
    }

    fn owns(self, task: &Task) -> bool {
        self.id == task.process.id || self.id == task.process.whole
    }

    pub fn task_count(self) -> usize {
        TASKS.with_borrow(|tasks| tasks.iter().filter(|task| self.owns(task)).count())
    }

    /// Stops it as SIGSTOP would: its clock runs on, and its sockets fill.
    pub fn freeze(self, span: Duration) {
        TASKS.with_borrow_mut(|tasks| {
            for task in tasks.iter_mut().filter(|task| self.owns(task)) {
                task.frozen_until_us = task.frozen_until_us.max((now() + span).to_micros());
            }
        });
    }

    /// Ends its tasks, the oldest first. Its sockets are closed, or after a power cut fall silent.
    pub fn kill(self, is_power_cut: bool) {
        let dead: Vec<_> =
            TASKS.with_borrow_mut(|tasks| tasks.extract_if(.., |task| self.owns(task)).collect());
        PROCESS.set(self);
        IS_POWER_CUT.set(is_power_cut);
        drop(dead);
        IS_POWER_CUT.set(false);
    }
}

/// Runs all processes until the true time `end`. Of tasks that are due together, any may go first.
pub fn run_until(end: Instant) {
    while let Some((index, at)) = next_task().filter(|&(_, at)| at <= end) {
        if NOW.replace(at) != at {
            TURNS.set(0);
        }
        turn();
        poll(index);
    }
    NOW.set(end);
}

fn next_task() -> Option<(usize, Instant)> {
    TASKS.with_borrow(|tasks| {
        let (now_us, first) = (now().to_micros(), dice::index(tasks.len()));
        let due_us = |task: &Task| task.alarm.at_us.load(Relaxed).max(task.frozen_until_us);
        let turns = (first..tasks.len()).chain(0..first);
        let due = turns.map(|index| (index, due_us(&tasks[index]).max(now_us)));
        let (index, at_us) = due.min_by_key(|&(_, at_us)| at_us)?;
        Some((index, Instant::from_micros(at_us)))
    })
}

fn poll(index: usize) {
    let (future, alarm) = TASKS.with_borrow_mut(|tasks| {
        PROCESS.set(tasks[index].process);
        (tasks[index].future.take(), tasks[index].alarm.clone())
    });
    let mut future = future.expect("tasks are polled one at a time");
    alarm.at_us.store(NEVER, Relaxed);
    let (is_aborted, waker) = (alarm.is_aborted.load(Relaxed), Waker::from(alarm.clone()));
    ALARM.set(Some(alarm));
    if is_aborted || future.as_mut().poll(&mut Context::from_waker(&waker)).is_ready() {
        TASKS.with_borrow_mut(|tasks| tasks.remove(index));
    } else {
        TASKS.with_borrow_mut(|tasks| tasks[index].future = Some(future));
    }
}

/// Ends every process, forgets the network, and puts the time back to zero.
pub fn reset() {
    while let Some(process) = TASKS.with_borrow(|tasks| tasks.first().map(|task| task.process)) {
        process.kill(true);
    }
    paths::reset();
    TASKS.take();
    TURNS.set(0);
    ALARM.set(None);
    NOW.set(Instant::default());
}
