//! The daemon's log: two files of at most a mebibyte each.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 4096;

pub(crate) fn start(path: PathBuf) {
    let log = Log {
        path,
        echo: io::stderr().is_terminal(),
    };
    tracing_subscriber::fmt()
        .with_target(false)
        .with_max_level(tracing::Level::INFO)
        .with_writer(std::sync::Mutex::new(log))
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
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
