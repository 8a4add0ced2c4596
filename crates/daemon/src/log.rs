//! The daemon's log, which is two files of at most a mebibyte each.
//!
//! Invariant: no line holds a file's content, a request's parameters or a secret.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, Registry, reload};

pub(crate) const FILTER_VARIABLE: &str = "MCP_CLI_LOG";
const DEFAULT_FILTER: &str = "info";
const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 4096;

static FILTER: OnceLock<reload::Handle<EnvFilter, Registry>> = OnceLock::new();

pub(crate) fn start(path: PathBuf) {
    let log = Log {
        path,
        echo: io::stderr().is_terminal(),
    };
    let (filter, handle) = reload::Layer::new(EnvFilter::new(DEFAULT_FILTER));
    let lines = tracing_subscriber::fmt::layer().with_writer(std::sync::Mutex::new(log));
    tracing_subscriber::registry()
        .with(filter)
        .with(lines)
        .init();
    FILTER.set(handle).ok();
    if let Ok(filter) = std::env::var(FILTER_VARIABLE) {
        set_filter(&filter);
    }
    std::panic::set_hook(Box::new(|panic| {
        // A formatted message may quote a file, as that of a bad string index does.
        let message = panic
            .payload()
            .downcast_ref::<&str>()
            .unwrap_or(&"message withheld");
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        tracing::error!("panic at {place}: {message}");
    }));
}

/// Changes what is logged from now on. An empty filter brings back the default.
pub(crate) fn set_filter(text: &str) {
    match EnvFilter::try_new(if text.is_empty() {
        DEFAULT_FILTER
    } else {
        text
    }) {
        Ok(filter) => drop(FILTER.get().map(|handle| handle.reload(filter))),
        Err(error) => {
            tracing::warn!("{FILTER_VARIABLE} is ignored: {error}. Give a level, such as debug")
        }
    }
}

struct Log {
    path: PathBuf,
    echo: bool,
}

impl Log {
    fn append(&self, line: &[u8]) -> io::Result<()> {
        if self
            .path
            .metadata()
            .is_ok_and(|metadata| metadata.len() + line.len() as u64 > MAX_BYTES)
        {
            fs::rename(&self.path, self.path.with_extension("log.old"))?;
        }
        File::options()
            .create(true)
            .append(true)
            .open(&self.path)?
            .write_all(line)
    }
}

impl Write for Log {
    /// A full disk costs the line, and nothing else.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let kept = [
            line[..line.len().min(MAX_LINE_BYTES)].trim_ascii_end(),
            b"\n",
        ]
        .concat();
        self.append(&kept).ok();
        if self.echo {
            io::stderr().write_all(&kept).ok();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log {
            path: folder.path().join("daemon.log"),
            echo: false,
        };
        for _ in 0..1000 {
            log.write_all(&[b'x'; 10_000]).unwrap();
        }
        let text = fs::read_to_string(&log.path).unwrap();
        assert!(text.lines().all(|line| line.len() == MAX_LINE_BYTES));
        let sizes: Vec<_> = fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().metadata().unwrap().len())
            .collect();
        assert!(
            sizes.len() == 2 && sizes.iter().all(|size| (1..=MAX_BYTES).contains(size)),
            "{sizes:?}"
        );
    }
}
