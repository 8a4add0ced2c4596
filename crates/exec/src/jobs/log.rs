//! One job's log: all of the output up to a cap, and then its end.
//!
//! Invariant: memory use does not depend on the amount of output, and the command is never
//! held up, even by a full disk. Secrets are masked before they are written, and one that becomes
//! known later is taken out of the file as soon as the log is next written or read.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use secrets::Masker;

use super::clean::Cleaner;

const MAX_HEAD_BYTES: u64 = 63 << 20;
const MAX_TAIL_BYTES: usize = 1 << 20;
/// While output flows, the secrets are asked for at most this often.
const REFRESH_INTERVAL: Duration = Duration::from_millis(5);
const REWRITE_CHUNK_BYTES: u64 = 256 << 10;

/// Returns the secrets as they are now, since a command may add one and then print it.
pub type CurrentSecrets = Arc<dyn Fn() -> Masker + Send + Sync>;

pub(super) struct Log {
    path: PathBuf,
    file: Option<File>,
    written: u64,
    /// This counts the bytes as the command printed them.
    pub received: u64,
    /// The bytes that a finished log does not hold.
    lost: u64,
    cleaner: Cleaner,
    /// This text is clean but not masked yet, because it may end inside a secret.
    unsettled: String,
    /// Once output is no longer written as it comes, this holds the reason.
    stopped: Option<String>,
    /// `tail` holds the latest raw bytes after that point, and `dropped` counts the earlier ones.
    tail: VecDeque<u8>,
    dropped: u64,
    secrets: CurrentSecrets,
    /// All of the file has been masked by this.
    masker: Masker,
    refreshed: Option<Instant>,
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Log({:?})", self.path)
    }
}

impl Log {
    pub fn new(path: PathBuf, file: File, secrets: CurrentSecrets) -> Self {
        Self {
            path,
            file: Some(file),
            written: 0,
            received: 0,
            lost: 0,
            cleaner: Cleaner::default(),
            unsettled: String::new(),
            stopped: None,
            tail: VecDeque::new(),
            dropped: 0,
            secrets,
            masker: Masker::default(),
            refreshed: None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.received += bytes.len() as u64;
        if self.stopped.is_some() {
            return self.keep_in_tail(bytes);
        }
        if self
            .refreshed
            .is_none_or(|it| it.elapsed() > REFRESH_INTERVAL)
        {
            self.refresh_secrets();
        }
        let mut text = std::mem::take(&mut self.unsettled);
        self.cleaner.push(bytes, &mut text);
        self.unsettled = text.split_off(self.masker.settled(text.as_bytes()));
        self.masker.mask_text(&mut text);
        self.append(&text);
        if self.written >= MAX_HEAD_BYTES {
            self.stopped = Some("a log keeps the first 63 MiB and the last 1 MiB".into());
        }
    }

    pub fn finish(&mut self) {
        if self.file.is_none() {
            return;
        }
        self.refresh_secrets();
        let rest = self.unwritten();
        self.lost = self.dropped;
        (self.cleaner, self.unsettled, self.tail, self.dropped) = Default::default();
        self.append(&rest);
        self.file = None;
    }

    /// Returns the length of the file, and the text that has not been written to it yet. The first
    /// part of a secret is held back, since the rest may follow.
    pub fn snapshot(&mut self) -> (u64, String) {
        self.refresh_secrets();
        let mut text = self.unwritten();
        self.trim_cut_end(&mut text);
        (self.written, text)
    }

    pub fn has_gap(&self) -> bool {
        self.lost + self.dropped > 0
    }

    fn unwritten(&self) -> String {
        let mut text = self.unsettled.clone();
        let mut cleaner = self.cleaner.clone();
        let mut tail: Vec<u8> = self.tail.iter().copied().collect();
        if let Some(reason) = self.stopped.as_ref().filter(|_| self.dropped > 0) {
            // The tail's first line has lost its start. It is dropped, unless it is the only one.
            let second_line = memchr::memchr(b'\n', &tail).map(|end| end + 1);
            let broken_secret = || tail.len() - self.masker.trim_cut_start(&tail).len();
            let broken = second_line
                .filter(|&at| at < tail.len())
                .unwrap_or_else(broken_secret);
            tail.drain(..broken);
            std::mem::take(&mut cleaner).finish(&mut text);
            self.masker.mask_text(&mut text);
            self.trim_cut_end(&mut text);
            let lost = self.dropped + broken as u64;
            text += &format!("\n[{lost} bytes of output were not kept: {reason}]\n");
        }
        cleaner.push(&tail, &mut text);
        cleaner.finish(&mut text);
        self.masker.mask_text(&mut text);
        text
    }

    fn trim_cut_end(&self, text: &mut String) {
        text.truncate(self.masker.trim_cut_end(text.as_bytes()).len());
    }

    fn refresh_secrets(&mut self) {
        let earlier = std::mem::replace(&mut self.masker, (self.secrets)());
        if self.masker.serial() != earlier.serial()
            && self.written > 0
            && let Err(error) = self.mask_file()
        {
            tracing::warn!("cannot take a new secret out of a job's log: {error}");
        }
        self.refreshed = Some(Instant::now());
    }

    /// Replaces the file by a masked copy, so that those who are reading it are not disturbed.
    fn mask_file(&mut self) -> io::Result<()> {
        let (mut old, staged) = (File::open(&self.path)?, self.path.with_extension("new"));
        let mut new = File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&staged)?;
        let (mut pending, mut written) = (Vec::new(), 0);
        let mut copy = || loop {
            let is_last = (&mut old)
                .take(REWRITE_CHUNK_BYTES)
                .read_to_end(&mut pending)?
                == 0;
            let end = if is_last {
                pending.len()
            } else {
                self.masker.settled(&pending)
            };
            let masked = self.masker.bytes(&pending[..end]);
            new.write_all(&masked)?;
            written += masked.len() as u64;
            pending.drain(..end);
            if is_last {
                return std::fs::rename(&staged, &self.path);
            }
        };
        copy().inspect_err(|_| drop(std::fs::remove_file(&staged)))?;
        self.written = written;
        self.file = self.file.take().map(|_| new);
        Ok(())
    }

    fn append(&mut self, text: &str) {
        let Some(file) = &mut self.file else { return };
        match file.write_all(text.as_bytes()) {
            Ok(()) => self.written += text.len() as u64,
            Err(error) => {
                tracing::warn!("cannot write a job's log: {error}");
                let _ = file.set_len(self.written);
                self.file = None;
                self.stopped = Some(format!("the log cannot be written: {error}"));
                self.keep_in_tail(text.as_bytes());
                let mut unfinished = std::mem::take(&mut self.unsettled);
                std::mem::take(&mut self.cleaner).finish(&mut unfinished);
                self.keep_in_tail(unfinished.as_bytes());
            }
        }
    }

    fn keep_in_tail(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        let excess = self.tail.len().saturating_sub(MAX_TAIL_BYTES);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;
    use tempfile::NamedTempFile;

    use super::*;

    const KEY: &str = "made-up-value-0001";

    fn masker() -> Masker {
        secrets::Store::masker_of(&[("API_KEY", KEY)])
    }

    fn log_of(file: &NamedTempFile, masker: Masker) -> Log {
        Log::new(
            file.path().into(),
            file.reopen().unwrap(),
            Arc::new(move || masker.clone()),
        )
    }

    #[test]
    fn a_secret_that_is_split_between_two_reads_is_never_shown() {
        // The longer padding makes the cleaner pass on a line that ends inside the secret.
        for padding in [0, (64 << 10) - 10] {
            for split in 1..KEY.len() {
                let (file, padding) = (NamedTempFile::new().unwrap(), ".".repeat(padding));
                let mut log = log_of(&file, masker());
                log.write(format!("{padding}{}", &KEY[..split]).as_bytes());
                assert!(!log.snapshot().1.contains(&KEY[..4]));
                log.write(format!("\x1b[0m{}!", &KEY[split..]).as_bytes());
                log.finish();
                let text = std::fs::read_to_string(file.path()).unwrap();
                assert_eq!(text.strip_prefix(&padding), Some("[masked:API_KEY]!"));
            }
        }
    }

    #[test]
    fn a_secret_that_is_learnt_later_is_taken_out_of_the_file() {
        let (file, current) = (
            NamedTempFile::new().unwrap(),
            Arc::new(Mutex::new(Masker::default())),
        );
        let secrets = current.clone();
        let mut log = Log::new(
            file.path().into(),
            file.reopen().unwrap(),
            Arc::new(move || secrets.lock().clone()),
        );
        log.write(format!("{KEY}\n").as_bytes());
        *current.lock() = masker();
        assert_eq!(log.snapshot(), (17, String::new()));
        log.write(b"more");
        log.finish();
        assert_eq!(
            std::fs::read_to_string(file.path()).unwrap(),
            "[masked:API_KEY]\nmore"
        );
    }

    #[test]
    fn the_gap_in_an_endless_line_leaves_no_part_of_a_secret() {
        let file = NamedTempFile::new().unwrap();
        let mut log = log_of(&file, masker());
        log.write(&KEY.as_bytes()[..9]);
        log.stopped = Some("full".into());
        log.write(format!("{}{}", &KEY[9..], KEY.repeat(MAX_TAIL_BYTES / 10)).as_bytes());
        let text = log.snapshot().1.replace("[masked:API_KEY]", "");
        assert!(
            text.starts_with("\n[") && text.ends_with("full]\n"),
            "{text}"
        );
    }

    #[test]
    fn past_the_cap_the_end_is_kept_and_the_gap_is_counted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut log = log_of(&file, Masker::default());
        log.written = MAX_HEAD_BYTES - 1;
        log.write(b"first\n");
        log.write("é123456\n".repeat(MAX_TAIL_BYTES).as_bytes());
        log.write(b"last");
        log.finish();
        let text = std::fs::read_to_string(file.path()).unwrap();
        let (gap, tail) = text
            .strip_prefix("first\n\n[")
            .unwrap()
            .split_once("]\n")
            .unwrap();
        let lost: usize = gap.split(' ').next().unwrap().parse().unwrap();
        assert_eq!(lost + tail.len(), 9 * MAX_TAIL_BYTES + 4);
        assert!(tail.starts_with('é') && tail.ends_with("last"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn on_a_full_disk_the_end_is_still_shown() {
        let mut log = Log::new(
            "/dev/full".into(),
            File::options().write(true).open("/dev/full").unwrap(),
            Arc::new(Masker::default),
        );
        log.write(b"one\ntw");
        log.write(b"o\n");
        log.finish();
        assert_eq!(log.snapshot(), (0, "one\ntwo\n".to_owned()));
    }
}
