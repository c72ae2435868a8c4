//! `tokio::time`, on the clock of the process that asks.

use std::future::poll_fn;
use std::ops::Add;
use std::task::Poll;
use std::time::Duration;

use minirace_core::net::Instant as CoreInstant;

use super::{Process, now, with_alarm};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(CoreInstant);

impl Instant {
    pub fn now() -> Self {
        Self(Process::current().clock.read(now()))
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0.duration_since(self.0)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0 + span)
    }
}

/// Waits for a true time.
pub(super) fn until(at: CoreInstant) -> impl Future<Output = ()> {
    poll_fn(move |_| {
        if now() >= at {
            return Poll::Ready(());
        }
        with_alarm(|alarm| alarm.ring_by(at));
        Poll::Pending
    })
}

/// Like tokio's, this rounds up to a whole millisecond.
pub fn sleep_until(deadline: Instant) -> impl Future<Output = ()> {
    let rounded = CoreInstant::from_micros(deadline.0.to_micros().next_multiple_of(1000));
    until(Process::current().clock.true_time(rounded))
}

pub fn sleep(span: Duration) -> impl Future<Output = ()> {
    sleep_until(Instant::now() + span)
}

#[derive(Debug, thiserror::Error)]
#[error("the deadline has passed")]
pub struct Elapsed;

impl From<Elapsed> for std::io::Error {
    fn from(_: Elapsed) -> Self {
        std::io::ErrorKind::TimedOut.into()
    }
}

pub async fn timeout_at<F: Future>(deadline: Instant, future: F) -> Result<F::Output, Elapsed> {
    tokio::select! {
        biased;
        output = future => Ok(output),
        () = sleep_until(deadline) => Err(Elapsed),
    }
}

pub async fn timeout<F: Future>(span: Duration, future: F) -> Result<F::Output, Elapsed> {
    timeout_at(Instant::now() + span, future).await
}
