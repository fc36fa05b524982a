//! Knowing whether a part of the harness has anything to do, so that time never jumps over the harness's own delay.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::task::{Context, Poll};

use futures::task::{ArcWake, AtomicWaker};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A set of sockets and of the tasks that serve them.
#[derive(Clone, Default)]
pub struct Watch(Arc<Shared>);

#[derive(Default)]
struct Shared {
    open: Mutex<HashMap<u64, OwnedFd>>,
    keys: AtomicU64,
    /// A turn begins when a task is woken, and ends when it has been polled. Equal counts mean rest.
    turns_begun: AtomicU64,
    turns_ended: AtomicU64,
}

impl Watch {
    pub fn add(&self, socket: &impl AsFd) -> io::Result<u64> {
        let key = self.0.keys.fetch_add(1, SeqCst);
        self.0.open.lock().insert(key, socket.as_fd().try_clone_to_owned()?);
        Ok(key)
    }

    /// A number that stays the same while nothing happens, or `None` while a socket is unread or a task is awake.
    pub fn rest(&self) -> Option<u64> {
        let (ended, open) = (self.0.turns_ended.load(SeqCst), self.0.open.lock());
        let mut watched: Vec<PollFd> =
            open.values().map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLIN)).collect();
        (poll(&mut watched, PollTimeout::ZERO) == Ok(0) && self.0.turns_begun.load(SeqCst) == ended).then_some(ended)
    }

    /// Counts the turns of a task, from this call on.
    pub fn task<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        let task =
            Arc::new(Task { shared: self.0.clone(), is_woken: AtomicBool::new(false), waker: AtomicWaker::new() });
        ArcWake::wake_by_ref(&task);
        async move {
            // Tokio's cooperative yields wake late, and would be taken for rest.
            let (mut work, waker) = (pin!(tokio::task::unconstrained(work)), futures::task::waker(task.clone()));
            let output = poll_fn(|context| {
                task.waker.register(context.waker());
                task.turn(false, || work.as_mut().poll(&mut Context::from_waker(&waker)))
            });
            let output = output.await;
            // A finished task counts as woken for good, so that late wakes begin no turn.
            task.turn(true, || output)
        }
    }
}

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Watch {
    fn execute(&self, work: F) {
        tokio::spawn(self.task(work));
    }
}

struct Task {
    shared: Arc<Shared>,
    is_woken: AtomicBool,
    waker: AtomicWaker,
}

impl Task {
    fn turn<T>(&self, stays_woken: bool, work: impl FnOnce() -> T) -> T {
        self.shared.turns_begun.fetch_add(1, SeqCst);
        let was_woken = self.is_woken.swap(stays_woken, SeqCst);
        let output = work();
        self.shared.turns_ended.fetch_add(1 + u64::from(was_woken), SeqCst);
        output
    }
}

impl ArcWake for Task {
    fn wake_by_ref(task: &Arc<Self>) {
        task.shared.turns_begun.fetch_add(1, SeqCst);
        if task.is_woken.swap(true, SeqCst) {
            task.shared.turns_ended.fetch_add(1, SeqCst);
        }
        task.waker.wake();
    }
}

/// A connection that is looked at for unread data for as long as it lives.
pub struct Watched<S> {
    stream: S,
    watch: Watch,
    key: u64,
}

impl<S: AsFd> Watched<S> {
    pub fn new(stream: S, watch: Watch) -> io::Result<Self> {
        Ok(Self { key: watch.add(&stream)?, stream, watch })
    }
}

impl<S> Drop for Watched<S> {
    fn drop(&mut self) {
        self.watch.0.open.lock().remove(&self.key);
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
