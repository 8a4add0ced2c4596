//! Accepts connections, and gives each a thread.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

/// Further connections wait in the kernel's queue, so that a command cannot use up the daemon's descriptors.
const MAX_CONNECTIONS: usize = 256;
const PAUSE: Duration = Duration::from_millis(10);

/// Dropping this closes the port. Connections that it has accepted go on.
#[derive(Debug)]
pub struct Listener {
    address: SocketAddr,
    stop: UnixStream,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub(crate) fn start(
        socket: TcpListener,
        serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let (address, (stop, stopped), serve) =
            (socket.local_addr()?, UnixStream::pair()?, Arc::new(serve));
        socket.set_nonblocking(true)?;
        let accept = move || {
            while is_wanted(&socket, &stopped) {
                let has_capacity = Arc::strong_count(&serve) <= MAX_CONNECTIONS;
                let Some(Ok((client, _))) = has_capacity.then(|| socket.accept()) else {
                    std::thread::sleep(PAUSE);
                    continue;
                };
                let serve = serve.clone();
                let connection = move || client.set_nonblocking(false).and_then(|()| serve(client));
                Builder::new().name("proxy".into()).spawn(connection).ok();
            }
        };
        let thread = Some(
            Builder::new()
                .name(format!("port {}", address.port()))
                .spawn(accept)?,
        );
        Ok(Self {
            address,
            stop,
            thread,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop.shutdown(std::net::Shutdown::Both).ok();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Waits for a connection, and returns false once the listener has been dropped.
fn is_wanted(socket: &TcpListener, stopped: &UnixStream) -> bool {
    let mut watched = [
        PollFd::new(socket, PollFlags::IN),
        PollFd::new(stopped, PollFlags::IN),
    ];
    retry_on_intr(|| poll(&mut watched, None)).is_ok() && watched[1].revents().is_empty()
}
