//! Sorts the process's resident memory by the kind of mapping that holds it.

use std::fs::File;
use std::io::{BufRead, BufReader};

/// glibc gives each further arena a region of this size, at a multiple of it.
const ARENA_BYTES: u64 = 64 << 20;
/// A thread's stack lies just above an inaccessible guard of at most this size.
const MAX_GUARD_BYTES: u64 = 64 << 10;
const MAX_STACK_BYTES: u64 = 32 << 20;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Regions {
    /// The code and static data of the program and its libraries.
    pub program: u64,
    /// Project files, the index and git's packs. The kernel takes these back when it needs to.
    pub mapped_files: u64,
    pub stacks: u64,
    pub c_heap: u64,
    /// All other anonymous memory is mimalloc's.
    pub heap: u64,
}

struct Mapping {
    start: u64,
    end: u64,
    is_guard: bool,
    name: String,
}

impl Regions {
    pub fn of_this_process() -> Option<Self> {
        let lines = BufReader::new(File::open("/proc/self/smaps").ok()?).split(b'\n');
        let lines = lines
            .map_while(Result::ok)
            .map(|it| String::from_utf8_lossy(&it).into_owned());
        let program = std::env::current_exe().ok()?;
        Some(Self::parse(lines, &program.to_string_lossy()))
    }

    fn parse(lines: impl Iterator<Item = String>, program: &str) -> Self {
        let (mut all, mut previous, mut current) = (Self::default(), None, None);
        for line in lines {
            if let Some(mapping) = Mapping::parse(&line) {
                previous = current.replace(mapping);
            } else if let Some((mapping, size)) = current.as_ref().zip(line.strip_prefix("Rss:")) {
                let kibibytes: u64 = size.trim_end_matches("kB").trim().parse().unwrap_or(0);
                *all.part_for(mapping, previous.as_ref(), program) += kibibytes << 10;
            }
        }
        all
    }

    fn part_for(&mut self, it: &Mapping, below: Option<&Mapping>, program: &str) -> &mut u64 {
        let (name, size) = (it.name.as_str(), it.end - it.start);
        let has_guard = below.is_some_and(|below| below.is_guard && below.end == it.start);
        match name {
            "[stack]" => &mut self.stacks,
            "[heap]" => &mut self.c_heap,
            _ if name.starts_with(program) || name.contains(".so") || name.starts_with("[v") => {
                &mut self.program
            }
            _ if name.starts_with('/') => &mut self.mapped_files,
            _ if it.start.is_multiple_of(ARENA_BYTES) && size <= ARENA_BYTES => &mut self.c_heap,
            _ if has_guard && size <= MAX_STACK_BYTES => &mut self.stacks,
            _ => &mut self.heap,
        }
    }
}

impl Mapping {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).ok());
        let (start, end) = start.zip(end)?;
        Some(Self {
            start,
            end,
            is_guard: fields.next()?.starts_with("---") && end - start <= MAX_GUARD_BYTES,
            name: fields.nth(3).unwrap_or_default().trim_start().to_owned(),
        })
    }
}
