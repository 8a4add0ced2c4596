//! Reads `git status --porcelain=v2`.

use bstr::ByteSlice;

use super::Program;
use crate::{Entry, Result, Status, Upstream};

pub fn status(program: &Program<'_>, scope: &[u8]) -> Result<Status> {
    let filters = program.filters(true)?;
    let output = program
        .git([
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--ahead-behind",
            "-uall",
        ])
        .filters(&filters)
        .path(scope)
        .run()?;
    let mut status = Status {
        skipped_filters: filters.skipped,
        ..Status::default()
    };
    let mut records = output.split_str("\0");
    while let Some(record) = records.next() {
        let columns = match record.first() {
            Some(b'?') => 2,
            Some(b'1') => 9,
            Some(b'2') => 10,
            Some(b'u') => 11,
            _ => {
                read_header(&record.to_str_lossy(), &mut status);
                continue;
            }
        };
        let xy = match record {
            [b'?', ..] => *b"??",
            [_, _, x, y, ..] => [*x, *y].map(|letter| if letter == b'.' { b' ' } else { letter }),
            _ => continue,
        };
        let path = program.caller.name(
            program.layout,
            record.splitn_str(columns, " ").last().unwrap_or_default(),
        );
        let from = if record[0] == b'2' {
            records
                .next()
                .map(|from| program.caller.name(program.layout, from))
        } else {
            None
        };
        status.entries.push(Entry { path, xy, from });
    }
    status
        .entries
        .sort_by(|a, b| (a.is_untracked(), &a.path).cmp(&(b.is_untracked(), &b.path)));
    Ok(status)
}

fn read_header(header: &str, status: &mut Status) {
    match header
        .strip_prefix("# branch.")
        .and_then(|header| header.split_once(' '))
    {
        Some(("oid", id)) if id != "(initial)" => status.head = Some(id.to_owned()),
        Some(("head", name)) if name != "(detached)" => status.branch = Some(name.to_owned()),
        Some(("upstream", name)) => {
            status.upstream = Some(Upstream {
                name: name.to_owned(),
                distance: None,
            })
        }
        Some(("ab", counts)) => {
            if let Some((upstream, (ahead, behind))) =
                status.upstream.as_mut().zip(counts.split_once(" -"))
            {
                upstream.distance = ahead.parse().ok().zip(behind.parse().ok());
            }
        }
        _ => {}
    }
}
