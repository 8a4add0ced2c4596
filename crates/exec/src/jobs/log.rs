//! One job's log: all of the output up to a cap, and then its end.
//!
//! Invariant: memory use does not depend on the amount of output, and the command is never
//! held up, even by a full disk.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;

use super::clean::Cleaner;

const MAX_HEAD_BYTES: u64 = 63 << 20;
const MAX_TAIL_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Log {
    file: Option<File>,
    written: u64,
    cleaner: Cleaner,
    /// Once output is no longer written as it comes, this holds the reason.
    stopped: Option<String>,
    /// `tail` holds the latest raw bytes after that point, and `dropped` counts the earlier ones.
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Log {
    pub fn new(file: File) -> Self {
        Self {
            file: Some(file),
            ..Self::default()
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        if self.stopped.is_some() {
            return self.keep_in_tail(bytes);
        }
        let mut text = String::new();
        self.cleaner.push(bytes, &mut text);
        self.append(&text);
        if self.written >= MAX_HEAD_BYTES {
            self.stopped = Some("a log keeps the first 63 MiB and the last 1 MiB".into());
        }
    }

    pub fn finish(&mut self) {
        if self.file.is_none() {
            return;
        }
        let (_, rest) = self.snapshot();
        (self.cleaner, self.tail, self.dropped) = Default::default();
        self.append(&rest);
        self.file = None;
    }

    /// Returns the length of the file, and the text that has not been written to it yet.
    pub fn snapshot(&self) -> (u64, String) {
        let mut text = String::new();
        let mut cleaner = self.cleaner.clone();
        let mut tail: Vec<u8> = self.tail.iter().copied().collect();
        if let Some(reason) = self.stopped.as_ref().filter(|_| self.dropped > 0) {
            // The tail's first line has lost its start. It is dropped, unless it is the only one.
            let second_line = memchr::memchr(b'\n', &tail).map(|end| end + 1);
            let broken_line = second_line.filter(|&at| at < tail.len()).unwrap_or(0);
            tail.drain(..broken_line);
            std::mem::take(&mut cleaner).finish(&mut text);
            let lost = self.dropped + broken_line as u64;
            text += &format!("\n[{lost} bytes of output were not kept: {reason}]\n");
        }
        cleaner.push(&tail, &mut text);
        cleaner.finish(&mut text);
        (self.written, text)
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
                let mut unfinished = String::new();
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
    use super::*;

    #[test]
    fn past_the_cap_the_end_is_kept_and_the_gap_is_counted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut log = Log::new(file.reopen().unwrap());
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
        let mut log = Log::new(File::options().write(true).open("/dev/full").unwrap());
        log.write(b"one\ntw");
        log.write(b"o\n");
        log.finish();
        assert_eq!(log.snapshot(), (0, "one\ntwo\n".to_owned()));
    }
}
