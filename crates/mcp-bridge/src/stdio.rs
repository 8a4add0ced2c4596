//! Standard input and output on the runtime's own thread.
//!
//! Tokio's `stdin` and `stdout` hand every read and write to another thread,
//! which costs more than a warm call. Agents give us pipes or sockets, which
//! can be polled; only a terminal or a file takes the slow way.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

pub(crate) type Input = Box<dyn AsyncRead + Send + Unpin>;
pub(crate) type Output = Box<dyn AsyncWrite + Send + Unpin>;

enum Stream {
    Pipe(File),
    Socket(UnixStream),
    Other,
}

fn classify(descriptor: impl AsFd) -> io::Result<Stream> {
    let file = File::from(descriptor.as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    if kind.is_socket() {
        let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
        socket.set_nonblocking(true)?;
        return UnixStream::from_std(socket).map(Stream::Socket);
    }
    Ok(if kind.is_fifo() {
        Stream::Pipe(file)
    } else {
        Stream::Other
    })
}

pub(crate) fn input() -> io::Result<Input> {
    Ok(match classify(io::stdin())? {
        Stream::Pipe(file) => Box::new(pipe::Receiver::from_file(file)?),
        Stream::Socket(socket) => Box::new(socket),
        Stream::Other => Box::new(tokio::io::stdin()),
    })
}

pub(crate) fn output() -> io::Result<Output> {
    Ok(match classify(io::stdout())? {
        Stream::Pipe(file) => Box::new(pipe::Sender::from_file(file)?),
        Stream::Socket(socket) => Box::new(socket),
        Stream::Other => Box::new(tokio::io::stdout()),
    })
}
