//! Lists a commit's files, and reads many blobs with one run of `git cat-file`.

use bstr::ByteSlice;

use super::run::git;
use crate::backend::{Caller, TreeEntry};
use crate::error::{Error, Result};
use crate::model::MAX_FILE_BYTES;

pub fn entries(caller: &Caller<'_>, commit: &str, scope: &[u8]) -> Result<Vec<TreeEntry>> {
    let listing = git(caller, "ls-tree -r -z")
        .args([commit])
        .path(scope)
        .run()?;
    let parse = |row: &[u8]| {
        let (fields, path) = row.split_once_str("\t")?;
        let mut fields = fields.to_str().ok()?.split(' ');
        Some(TreeEntry {
            mode: u32::from_str_radix(fields.next()?, 8).ok()?,
            id: fields.nth(1)?.to_owned(),
            path: path.to_vec(),
        })
    };
    Ok(listing.split_str("\0").filter_map(parse).collect())
}

pub fn sizes(caller: &Caller<'_>, blobs: &[&str]) -> Result<Vec<u64>> {
    let command = git(caller, "cat-file --buffer --batch-check=%(objectsize)");
    let rows = command.input(one_per_line(blobs.iter())).lines()?;
    let size = |row: &String| {
        row.parse().map_err(|_| {
            let hint = "a partial clone may fetch it once the user runs `mcp-cli trust`";
            Error::Corrupt(format!("object {row}; {hint}"))
        })
    };
    rows.iter().map(size).collect()
}

pub fn read_blobs(
    caller: &Caller<'_>,
    blobs: &[&str],
    visit: &mut dyn FnMut(Option<Vec<u8>>),
) -> Result<()> {
    let sizes = sizes(caller, blobs)?.into_iter();
    let sizes = sizes.map(|size| {
        usize::try_from(size)
            .ok()
            .filter(|&it| it <= MAX_FILE_BYTES)
    });
    let sized: Vec<_> = blobs.iter().zip(sizes).collect();
    let mut rest = &sized[..];
    while !rest.is_empty() {
        // One run gives no more than the largest file that is allowed.
        let mut total = 0;
        let fits = |(_, size): &&(_, Option<usize>)| {
            total += size.unwrap_or(0);
            total <= MAX_FILE_BYTES
        };
        let (part, later) = rest.split_at(rest.iter().take_while(fits).count());
        let ids = part.iter().filter_map(|(id, size)| size.and(Some(*id)));
        let command = git(caller, "cat-file --buffer --batch=%(objectsize)");
        let output = command.input(one_per_line(ids)).run()?;
        let mut unread = &output[..];
        for (id, size) in part {
            let damaged = || Error::Corrupt(format!("object {id} is missing or damaged"));
            let bytes = size.map(|size| take_blob(&mut unread, size).ok_or_else(damaged));
            visit(bytes.transpose()?);
        }
        rest = later;
    }
    Ok(())
}

/// Takes a line with the size, the bytes, and a newline.
fn take_blob(output: &mut &[u8], size: usize) -> Option<Vec<u8>> {
    let after_size = output.strip_prefix(format!("{size}\n").as_bytes())?;
    let (bytes, rest) = after_size.split_at_checked(size)?;
    *output = rest.strip_prefix(b"\n")?;
    Some(bytes.to_vec())
}

fn one_per_line<'a>(ids: impl Iterator<Item = &'a &'a str>) -> Vec<u8> {
    ids.flat_map(|id| id.bytes().chain(*b"\n")).collect()
}
