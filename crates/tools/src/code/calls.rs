//! Words `path` and `tests`.

use syntax::{Call, Definition, ReachingTest};
use workspace::text::count;
use workspace::{CallRoute, Request, Result, Tests};

use crate::budget::{self, Page};
use crate::listing::window;
use crate::omissions;

/// Every answer that finds nothing says this, since no analysis of text could see these.
const UNSEEN: &str = "Calls through stored functions, reflection or another process are not seen";
/// A longer route shows only its first symbols.
const MAX_SHOWN_STEPS: usize = 2;

pub(super) fn path(request: &Request, from: &str, to: &str) -> Result<String> {
    let CallRoute { steps, omitted } = request.call_path(from, to)?;
    let Some(steps) = steps else {
        let claim = omissions::claim(&format!("no calls lead from {from} to {to}"), &omitted);
        return Ok(format!("{claim}. {UNSEEN}"));
    };
    let Some(first) = steps.first().and_then(|it| it.caller.as_ref()) else {
        return Ok(format!("{from} and {to} name the same symbol"));
    };
    let mut text = target(request, first) + "\n";
    for step in &steps {
        let Call { path, line, .. } = step;
        let column = step.text.trim().find(&step.callee.symbol.name);
        let code = window(step.text.trim(), column.unwrap_or(0));
        text += &format!(" {}:{line}: {code}\n", request.show(path));
        text += &target(request, &step.callee);
        text += if step.is_certain {
            "\n"
        } else {
            " (by name)\n"
        };
    }
    let total = count(steps.len(), "step");
    Ok(match steps.iter().filter(|it| !it.is_certain).count() {
        0 => format!("{text}{total}, certain"),
        guesses => format!("{text}{total}, {guesses} by name: it may mean another symbol"),
    })
}

fn target(request: &Request, it: &Definition) -> String {
    let name = it.outline.qualified_name(&it.symbol);
    format!("{}#{name}", request.show(&it.path))
}

/// Prints a test as a target of `read`.
pub(crate) fn test_target(request: &Request, test: &ReachingTest) -> String {
    match &test.symbol {
        Some(it) => format!(
            "{}#{}",
            request.show(&test.path),
            test.outline.qualified_name(it)
        ),
        None => request.show(&test.path),
    }
}

pub(super) fn tests(request: &Request, target: &str, page: Page) -> Result<String> {
    let Tests {
        found,
        run,
        omitted,
    } = request.tests(target)?;
    if found.is_empty() {
        let claim = omissions::claim(&format!("no test reaches {target}"), &omitted);
        return Ok(format!("{claim}. {UNSEEN}"));
    }
    let command = match &run {
        None => "no command is known for them".to_owned(),
        Some(run) => match (run.tests < found.len(), run.runs_whole_files) {
            (true, _) => format!(
                "run the files of the nearest {}: {}",
                run.tests, run.command
            ),
            (false, true) => format!("run their files: {}", run.command),
            (false, false) => format!("run: {}", run.command),
        },
    };
    let mut heading = String::new();
    let lines = page.select(&found).map(|test| {
        let line = format!(" {}", test_target(request, test));
        match route(test) {
            same if same == heading => line,
            new => {
                heading = new;
                format!("{heading}\n{line}")
            }
        }
    });
    let mut text = String::new();
    let shown = budget::push_lines(&mut text, page.budget.saturating_sub(command.len()), lines);
    let (total, guesses) = (
        found.len(),
        found.iter().filter(|it| !it.is_certain).count(),
    );
    if shown < total {
        text += &format!("{shown} of ");
    }
    text += &count(total, "test");
    text += &match guesses {
        0 => ", certain".to_owned(),
        _ => format!(", {guesses} by name"),
    };
    let (skipped, rest) = (omissions::suffix(&omitted), page.next_call(shown, total));
    Ok(format!("{text}{skipped}{rest}\n{command}"))
}

fn route(test: &ReachingTest) -> String {
    let mut names = Vec::from_iter(
        test.through
            .iter()
            .take(MAX_SHOWN_STEPS)
            .map(String::as_str),
    );
    let rest = format!("{} more", test.through.len() - names.len());
    names.extend((test.through.len() > MAX_SHOWN_STEPS).then_some(&*rest));
    let route = match test.steps {
        0 => "itself".to_owned(),
        _ if names.is_empty() => "directly".to_owned(),
        _ => format!("through {}", names.join(" > ")),
    };
    route + if test.is_certain { "" } else { ", by name" }
}
