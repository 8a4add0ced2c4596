//! Moves bytes between two connections.

use std::io;
use std::net::{Shutdown, TcpStream};

/// Joins two connections until both directions have ended.
pub(crate) fn join(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    join_with(client, server, || copy(client, server))
}

/// Like [`join`], but `send` decides which of the client's bytes go to the server.
pub(crate) fn join_with(
    client: &TcpStream,
    server: &TcpStream,
    send: impl FnOnce() -> io::Result<()> + Send,
) -> io::Result<()> {
    let finish = |copied: io::Result<()>, to: &TcpStream| {
        // After a failure, the other direction must not wait for ever.
        to.shutdown(if copied.is_ok() {
            Shutdown::Write
        } else {
            Shutdown::Both
        })
    };
    for stream in [client, server] {
        stream.set_read_timeout(None)?;
        stream.set_nodelay(true)?;
    }
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, || finish(send(), server))?;
        finish(copy(server, client), client)
    })
}

/// Copies to the end of `from`. The bytes go through a pipe, and so stay in the kernel.
#[cfg(target_os = "linux")]
fn copy(from: &TcpStream, to: &TcpStream) -> io::Result<()> {
    use rustix::io::retry_on_intr;
    use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};

    const PIPE_BYTES: usize = 1 << 20;
    /// Large pipes count against a limit for each user, so only a connection that moves this much gets one.
    const BULK_BYTES: u64 = 256 << 10;
    if io::copy(&mut io::Read::take(from, BULK_BYTES), &mut &*to)? < BULK_BYTES {
        return Ok(());
    }
    let (reader, writer) = io::pipe()?;
    fcntl_setpipe_size(&writer, PIPE_BYTES).ok();
    loop {
        let mut left =
            retry_on_intr(|| splice(from, None, &writer, None, PIPE_BYTES, SpliceFlags::MOVE))?;
        if left == 0 {
            return Ok(());
        }
        while left > 0 {
            left -= retry_on_intr(|| splice(&reader, None, to, None, left, SpliceFlags::MOVE))?;
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn copy(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    io::copy(&mut from, &mut to).map(drop)
}
