//! `tokio::task` and `tokio_util::task`.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake};

use real_tokio::sync::oneshot::{self, error::RecvError};

use super::{Alarm, Process, time};
use crate::dice;

pub struct JoinHandle<T> {
    alarm: Arc<Alarm>,
    output: oneshot::Receiver<T>,
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, RecvError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.output).poll(context)
    }
}

pub fn spawn<T: 'static>(future: impl Future<Output = T> + 'static) -> JoinHandle<T> {
    let (sender, output) = oneshot::channel();
    let alarm = Process::current().start(Box::pin(async { _ = sender.send(future.await) }));
    JoinHandle { alarm, output }
}

/// The work takes up to 200 ms.
pub fn spawn_blocking<T: 'static>(work: impl FnOnce() -> T + 'static) -> JoinHandle<T> {
    spawn(async {
        time::sleep(dice::millis(0..=200)).await;
        work()
    })
}

pub struct AbortOnDropHandle<T>(JoinHandle<T>);

impl<T> AbortOnDropHandle<T> {
    pub fn new(task: JoinHandle<T>) -> Self {
        Self(task)
    }
}

impl<T> Future for AbortOnDropHandle<T> {
    type Output = Result<T, RecvError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context)
    }
}

impl<T> Drop for AbortOnDropHandle<T> {
    fn drop(&mut self) {
        self.0.alarm.is_aborted.store(true, Relaxed);
        self.0.alarm.wake_by_ref();
    }
}

pub struct JoinSet<T>(Vec<AbortOnDropHandle<T>>);

impl<T: 'static> JoinSet<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn spawn(&mut self, future: impl Future<Output = T> + 'static) {
        self.0.push(AbortOnDropHandle(spawn(future)));
    }
}

pub mod coop {
    use std::future::poll_fn;
    use std::task::Poll;

    use crate::dice;

    /// Now and then lets the other tasks have a turn.
    pub async fn consume_budget() {
        poll_fn(|context| {
            if !dice::one_in(16) {
                return Poll::Ready(());
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }
}
