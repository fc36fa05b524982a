//! Knowing whether the gateway owes the tool anything, so that time never jumps over the harness's own delay.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

#[derive(Default)]
pub struct Sockets {
    open: Mutex<HashMap<u64, OwnedFd>>,
    /// Connections that have been read from and not yet answered.
    unanswered: AtomicUsize,
    /// Grows with everything that happens on any of them.
    activity: AtomicU64,
}

impl Sockets {
    pub fn add(&self, socket: &impl AsFd) -> io::Result<u64> {
        let key = self.activity.fetch_add(1, SeqCst);
        self.open.lock().insert(key, socket.as_fd().try_clone_to_owned()?);
        Ok(key)
    }

    pub fn remove(&self, key: u64) {
        self.open.lock().remove(&key);
    }

    /// A number that stays the same while nothing happens, or `None` while something is unread or unanswered.
    /// `withheld` calls are unanswered on purpose.
    pub fn rest(&self, withheld: usize) -> Option<u64> {
        let (activity, open) = (self.activity.load(SeqCst), self.open.lock());
        let mut watched: Vec<PollFd> = open.values().map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLIN)).collect();
        let is_resting = poll(&mut watched, PollTimeout::ZERO) == Ok(0) && self.unanswered.load(SeqCst) <= withheld;
        is_resting.then_some(activity)
    }
}

pub struct Watched {
    stream: TcpStream,
    sockets: Arc<Sockets>,
    key: u64,
    is_unanswered: bool,
}

impl Watched {
    pub fn new(stream: TcpStream, sockets: Arc<Sockets>) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { key: sockets.add(&stream)?, stream, sockets, is_unanswered: false })
    }

    fn set_unanswered(&mut self, is_unanswered: bool) {
        match (std::mem::replace(&mut self.is_unanswered, is_unanswered), is_unanswered) {
            (false, true) => drop(self.sockets.unanswered.fetch_add(1, SeqCst)),
            (true, false) => drop(self.sockets.unanswered.fetch_sub(1, SeqCst)),
            _ => {}
        }
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.sockets.remove(self.key);
        self.set_unanswered(false);
    }
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        // Marked first: between the read and the mark, a call would otherwise be nowhere.
        let was_unanswered = self.is_unanswered;
        self.set_unanswered(true);
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        if poll.is_ready() {
            self.sockets.activity.fetch_add(1, SeqCst);
        } else {
            self.set_unanswered(was_unanswered);
        }
        poll
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.sockets.activity.fetch_add(1, SeqCst);
        self.set_unanswered(!matches!(poll, Poll::Ready(Ok(written)) if written == bytes.len()));
        poll
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
