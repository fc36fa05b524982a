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
    /// Looks at a socket or a pipe for unread data, until the result is dropped.
    pub fn add(&self, source: &impl AsFd) -> io::Result<Added> {
        let key = self.0.keys.fetch_add(1, SeqCst);
        self.0.open.lock().insert(key, source.as_fd().try_clone_to_owned()?);
        Ok(Added { watch: self.clone(), key })
    }

    /// A number that stays the same while nothing happens, or `None` while a socket is unread or a task is awake.
    pub fn idle_mark(&self) -> Option<u64> {
        let (ended, open) = (self.0.turns_ended.load(SeqCst), self.0.open.lock());
        let mut watched: Vec<PollFd> =
            open.values().map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLIN)).collect();
        poll(&mut watched, PollTimeout::ZERO).ok()?;
        // A pipe that the tool has closed reports a hang-up for good, which is nothing to do.
        let is_unread = |source: &PollFd| source.revents().is_none_or(|events| events.contains(PollFlags::POLLIN));
        (!watched.iter().any(is_unread) && self.0.turns_begun.load(SeqCst) == ended).then_some(ended)
    }

    /// Counts the turns of a task, from this call on.
    pub fn task<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        let task =
            Arc::new(Task { shared: self.0.clone(), is_woken: AtomicBool::new(false), waker: AtomicWaker::new() });
        ArcWake::wake_by_ref(&task);
        let unfinished = Unfinished(task);
        async move {
            let task = &unfinished.0;
            let (mut work, waker) = (pin!(work), futures::task::waker(task.clone()));
            poll_fn(|context| {
                task.waker.register(context.waker());
                task.turn(false, || {
                    let poll = work.as_mut().poll(&mut Context::from_waker(&waker));
                    // Tokio's cooperative yields wake late, and would be taken for rest.
                    if !tokio::task::coop::has_budget_remaining() {
                        waker.wake_by_ref();
                    }
                    poll
                })
            })
            .await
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

struct Unfinished(Arc<Task>);

impl Drop for Unfinished {
    /// A task that has finished or been cancelled counts as woken for good, so that late wakes begin no turn.
    fn drop(&mut self) {
        self.0.turn(true, || ());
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

#[must_use]
pub struct Added {
    watch: Watch,
    key: u64,
}

impl Drop for Added {
    fn drop(&mut self) {
        self.watch.0.open.lock().remove(&self.key);
    }
}

/// A connection or a pipe that is looked at for unread data for as long as it lives.
pub struct Watched<S> {
    stream: S,
    _added: Added,
}

impl<S: AsFd> Watched<S> {
    pub fn new(stream: S, watch: &Watch) -> io::Result<Self> {
        Ok(Self { _added: watch.add(&stream)?, stream })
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

#[cfg(test)]
mod tests {
    use futures::poll;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::UnixStream;

    use super::*;

    #[tokio::test]
    async fn unread_data_is_no_rest() {
        let (watch, (mut near, far)) = (Watch::default(), UnixStream::pair().unwrap());
        let mut far = Watched::new(far, &watch).unwrap();
        near.write_u8(1).await.unwrap();
        assert_eq!(watch.idle_mark(), None);
        far.read_u8().await.unwrap();
        assert!(watch.idle_mark().is_some());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_closed_pipe_is_at_rest_once_it_has_been_read() {
        let (watch, (mut reader, mut writer)) = (Watch::default(), io::pipe().unwrap());
        let _added = watch.add(&reader).unwrap();
        io::Write::write_all(&mut writer, b"last words").unwrap();
        drop(writer);
        assert_eq!(watch.idle_mark(), None);
        io::copy(&mut reader, &mut io::sink()).unwrap();
        assert!(watch.idle_mark().is_some());
    }

    #[tokio::test]
    async fn a_task_that_only_gives_way_to_others_is_not_at_rest() {
        let watch = Watch::default();
        let mut task = pin!(watch.task(async {
            for _ in 0..10_000 {
                tokio::task::coop::consume_budget().await;
            }
        }));
        assert!(poll!(&mut task).is_pending(), "a busy task must not starve the others");
        assert_eq!(watch.idle_mark(), None);
        task.await;
        assert!(watch.idle_mark().is_some());
    }

    #[test]
    fn a_cancelled_task_is_at_rest() {
        let watch = Watch::default();
        let task = watch.task(async {});
        assert_eq!(watch.idle_mark(), None);
        drop(task);
        assert!(watch.idle_mark().is_some());
    }
}
