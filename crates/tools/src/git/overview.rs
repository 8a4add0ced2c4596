//! A diff that is over the budget: every file's counts, then the patches that matter most.

use git::{FileDiff, Withheld};
use protocol::methods::mcp::Style;
use protocol::tools::GitArguments;
use syntax::Origin;
use workspace::Request;
use workspace::text::count;

use super::patch::{FilePatch, push_patch};
use super::wording::{counts, push_page};
use crate::budget::{self, Page};
use crate::styled::Styled;

/// The start of a patch is worth showing if this many bytes are left for it.
const MIN_START_BYTES: usize = 400;
/// A file says that it is generated within this many bytes.
const HEADER_BYTES: usize = 8192;

const LOCKFILE_EXTENSIONS: [&str; 6] = ["lock", "lockb", "lockfile", "locked", "sum", "resolved"];
const GENERATED_ENDINGS: [&str; 3] = [".g.dart", ".generated.cs", ".Designer.cs"];
/// The extensions of settings, data and documents. Any other file may be in a language that has
/// no grammar here, and so counts as source.
const SETTINGS_EXTENSIONS: &str = "json jsonc json5 jsonl yaml yml toml ini cfg conf config \
    properties xml plist hcl mod gradle csproj sln pbxproj csv tsv svg po pot log";

/// What a reviewer wants first comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Source,
    SettingsOrDocument,
    Deletion,
    Generated,
    Lockfile,
}

fn rank(request: &Request, file: &FileDiff) -> Rank {
    let name = String::from_utf8_lossy(file.path.file_name());
    let (stem, extension) = name.rsplit_once('.').unwrap_or(("", ""));
    let is_data = SETTINGS_EXTENSIONS.split(' ').any(|it| it == extension);
    let last_word = stem.rsplit(['.', '-', '_']).next().unwrap_or(stem);
    let says_generated = || {
        let bytes = request.read_listed(&file.path).unwrap_or_default();
        syntax::is_generated(&String::from_utf8_lossy(
            &bytes[..bytes.len().min(HEADER_BYTES)],
        ))
    };
    let origin = Origin::of(file.path.as_path());
    if LOCKFILE_EXTENSIONS.contains(&extension)
        || is_data && matches!(last_word, "lock" | "pylock" | "shrinkwrap")
    {
        Rank::Lockfile
    } else if origin >= Origin::Vendored
        || GENERATED_ENDINGS.iter().any(|it| name.ends_with(it))
        || says_generated()
    {
        Rank::Generated
    } else if file.status == 'D' {
        Rank::Deletion
    } else if is_data
        || origin == Origin::Document
        || name.starts_with('.')
        || stem.ends_with(".config")
        || extension.is_empty() && name.starts_with(char::is_uppercase)
    {
        Rank::SettingsOrDocument
    } else {
        Rank::Source
    }
}

/// Appends every file's counts, and then patches by rank. The first rank that does not fit whole
/// ends with the start of a patch, and no later rank takes its place.
pub(super) fn push(
    request: &Request,
    arguments: &GitArguments,
    files: &[FilePatch],
    page: Page,
    reply: &mut Styled,
) {
    let total = |lines: fn(&FileDiff) -> usize| files.iter().map(|it| lines(it.file)).sum();
    let totals = counts(total(|it| it.added), total(|it| it.removed));
    reply.push_line(Style::Heading, &(count(files.len(), "file") + &totals));
    let headings = Vec::from_iter(files.iter().map(FilePatch::heading));
    push_page(&mut reply.text, page, &headings, "file");

    let end_of_list = reply.text.len();
    let remaining = |reply: &Styled, it: &FilePatch| {
        page.budget
            .saturating_sub(reply.text.len() + it.title.len() + 2)
    };
    let show = |reply: &mut Styled, title: &str, hunks: &str| {
        reply
            .text
            .extend((reply.text.len() == end_of_list).then_some('\n'));
        push_patch(reply, title, hunks);
    };
    let listed = files.iter().skip(page.skip);
    let mut ranked: Vec<_> = listed
        .filter(|it| !it.hunks.is_empty() && remaining(reply, it) > 0)
        .map(|it| (rank(request, it.file), it))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut taken = 0;
    for same_rank in ranked.chunk_by(|a, b| a.0 == b.0) {
        let mut too_long = None;
        for (_, patch) in same_rank {
            if patch.hunks.len() <= remaining(reply, patch) {
                show(reply, &patch.title, &patch.hunks);
                taken += 1;
            } else {
                too_long = too_long.or(Some(patch));
            }
        }
        let Some(patch) = too_long else { continue };
        let bytes = remaining(reply, patch);
        if bytes >= MIN_START_BYTES {
            let (mut start, lines) = (String::new(), patch.hunks.split_terminator('\n'));
            let whole = lines
                .clone()
                .take_while(|line| line.len() <= page.budget / 2);
            let shown = budget::push_lines(&mut start, bytes, whole);
            show(reply, &patch.title, &start);
            reply.text += &format!(
                "{shown} of {} shown; {} skip={shown} gives more\n",
                count(lines.count(), "patch line"),
                call_for(request, arguments, patch.file)
            );
        }
        break;
    }
    let has_patch =
        |it: &&FilePatch| !it.hunks.is_empty() || it.file.patch == Err(Withheld::OverLimit);
    let patches = files.iter().filter(has_patch).count();
    if taken < patches {
        reply.text += &format!(
            "{taken} of {patches} patches shown; give a file or folder as path for the others\n"
        );
    }
}

/// Words the arguments that select one file of this diff.
fn call_for(request: &Request, arguments: &GitArguments, file: &FileDiff) -> String {
    let rev = arguments.rev.as_ref().map(|rev| format!("rev={rev} "));
    let staged = if arguments.staged { "staged=true " } else { "" };
    format!(
        "{}{staged}path={}",
        rev.unwrap_or_default(),
        request.show(&file.path)
    )
}
