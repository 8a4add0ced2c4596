//! Parses the output of `git status --porcelain=v2`.

use bstr::ByteSlice;

use super::filters::Filters;
use super::run::{git, retry_while_files_vanish};
use super::unchecked::{self, Unchecked};
use crate::backend::Caller;
use crate::error::Result;
use crate::model::{Entry, Status, Upstream};

const STATUS: &str = "status --porcelain=v2 -z --branch --ahead-behind -uall";

pub fn status(caller: &Caller<'_>, scope: &[u8]) -> Result<Status> {
    let filters = Filters::read(caller, true)?;
    let command = || git(caller, STATUS).config(&filters.overrides);
    let output = retry_while_files_vanish(|| command().path(scope).run())?;
    let (mut status, mut entries) = (Status::default(), Vec::new());
    let mut records = output.split_str("\0");
    while let Some(record) = records.next() {
        // The first byte gives the kind of record, whose last column is the path.
        let (columns, xy, from) = match *record {
            [b'?', ..] => (2, *b"??", None),
            [b'1', _, x, y, ..] => (9, [x, y], None),
            [b'2', _, x, y, ..] => (10, [x, y], records.next()),
            [b'u', _, x, y, ..] => (11, [x, y], None),
            _ => {
                read_header(&record.to_str_lossy(), &mut status);
                continue;
            }
        };
        entries.push(Entry {
            path: caller.rel_path(record.splitn_str(columns, " ").last().unwrap_or_default()),
            xy: xy.map(|letter| if letter == b'.' { b' ' } else { letter }),
            from: from.map(|from| caller.rel_path(from)),
        });
    }
    entries.sort_by(|a, b| (a.is_untracked(), &a.path).cmp(&(b.is_untracked(), &b.path)));
    let untracked = output
        .split_str("\0")
        .filter_map(|it| it.strip_prefix(b"? "));
    status.skipped = unchecked::repositories(caller, untracked);
    status
        .skipped
        .extend(Unchecked::read(caller, scope)?.skipped(caller, &filters)?);
    (status.entries, status.skipped_filters) = (entries, filters.skipped);
    Ok(status)
}

fn read_header(header: &str, status: &mut Status) {
    match header.split(' ').collect::<Vec<_>>()[..] {
        ["#", "branch.oid", id] if id != "(initial)" => status.head = Some(id.into()),
        ["#", "branch.head", name] if name != "(detached)" => status.branch = Some(name.into()),
        ["#", "branch.upstream", name] => {
            let (name, ahead_behind) = (name.into(), None);
            status.upstream = Some(Upstream { name, ahead_behind });
        }
        ["#", "branch.ab", ahead, behind] => {
            if let Some(upstream) = &mut status.upstream {
                let count = |text: &str| text.trim_start_matches(['+', '-']).parse().ok();
                upstream.ahead_behind = count(ahead).zip(count(behind));
            }
        }
        _ => {}
    }
}
