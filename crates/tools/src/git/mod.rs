//! The `git` tool.

mod diff;
mod history;
mod hunks;
mod overview;
mod patch;
mod scope;
pub mod status;
mod wording;

use protocol::tools::{GitArguments, GitOp};
use workspace::{Error, Part, Request, Result};

use self::scope::GitScope;
use crate::styled::Styled;

pub(crate) fn tool(request: &Request, mut arguments: GitArguments) -> Result<Styled> {
    // Some models send every parameter, with "" for those that they do not mean.
    arguments.path.take_if(|it| it.is_empty());
    for text in [
        &mut arguments.rev,
        &mut arguments.find,
        &mut arguments.author,
        &mut arguments.message,
        &mut arguments.since,
        &mut arguments.until,
    ] {
        text.take_if(|it| it.is_empty());
    }
    let op = arguments.op;
    request.check_command_allowed(&["git".into(), format!("{op:?}").to_lowercase()])?;
    let means_staged = |rev: &mut String| {
        op == GitOp::Diff && matches!(rev.as_str(), "staged" | "--staged" | "--cached")
    };
    arguments.staged |= arguments.rev.take_if(means_staged).is_some();
    let scope = GitScope::parse(request, &mut arguments)?;
    check_combination(&arguments, scope.part.as_ref())?;

    // A nested repository's branch and commits are not the project's, so the reply names it.
    let nested = scope
        .path
        .as_ref()
        .map(|path| request.nested_repository(path))
        .transpose()?
        .flatten();
    let whose = nested.map_or_else(String::new, |it| {
        format!("in the repository at {}: ", request.show(&it))
    });
    let text = match op {
        GitOp::Status => status::text(request, &arguments, &scope).map(Styled::with_first_line),
        GitOp::Diff => diff::diff(request, &arguments, &scope),
        GitOp::Show => diff::show(request, &arguments, &scope),
        GitOp::Log => history::log(request, &arguments, &scope).map(Styled::from),
        GitOp::Blame => history::blame(request, &arguments, &scope).map(Styled::with_first_line),
    };
    let mut reply = Styled::from(whose.clone());
    reply.append(&text.map_err(|error| Error::new(error.kind, whose.clone() + &error.message))?);
    if reply.text.ends_with('\n') {
        reply.text.pop();
    }
    if scope.glob().is_some() && whose.is_empty() && request.root().join(".gitmodules").is_file() {
        reply.text += "\nsubmodules are left out; start the glob with one's folder";
    }
    Ok(reply)
}

fn check_combination(arguments: &GitArguments, part: Option<&Part>) -> Result<()> {
    let GitArguments { op, staged, .. } = *arguments;
    Err(Error::bad_params(
        if staged && matches!(part, Some(Part::Symbol(_))) {
            "a staged diff takes no symbol, since the worktree may number its lines differently; give the file"
        } else if arguments.find.is_some() && op != GitOp::Log {
            "`find` goes with op=log"
        } else if !history::filter(arguments).is_empty() && op != GitOp::Log {
            "`author`, `message`, `since` and `until` go with op=log"
        } else if staged && op != GitOp::Diff {
            "`staged` goes with op=diff"
        } else if op == GitOp::Status && arguments.rev.as_ref().is_some_and(|rev| rev != "HEAD") {
            "status takes no `rev`; op=diff compares with one"
        } else if op == GitOp::Status && part.is_some() {
            "status takes a file or a folder, without lines or a symbol"
        } else {
            return Ok(());
        },
    ))
}
