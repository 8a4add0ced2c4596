//! Says what one line of output is, from the words and marks that tools have in common.
//!
//! Nothing here knows which tool is running, or what came before the line.

use super::place;

/// How surely a line reports a failure, with the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    Error,
    /// A message at a place, or a numbered item, that does not say how bad it is.
    Unlabelled,
    /// A log entry, or a sentence with a word such as "cannot".
    Mention,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A passing test, or a step of a build.
    Progress,
    /// A count of results, or a verdict.
    Total {
        has_failures: bool,
    },
    /// A name between rules, such as `=== name ===`.
    Title,
    /// A frame of a stack. Python prints its frames before the message, outermost first.
    Frame {
        is_library: bool,
        is_before_message: bool,
    },
    Report(Severity),
    /// An error that was thrown. The line that names its test comes earlier.
    Exception,
    Plain,
}

impl Kind {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Report(severity) => Some(severity),
            Self::Exception => Some(Severity::Error),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Meaning {
    pub kind: Kind,
    pub has_place: bool,
    /// Whether a watcher says here that it has finished one round.
    pub ends_round: bool,
}

impl Meaning {
    pub fn of(line: &[u8]) -> Self {
        let has_place = place::pattern().is_match(line);
        let watching = pattern!(r"(?i)(watching|waiting)\ for\ (file\ )?changes");
        Self {
            kind: kind(line, has_place),
            has_place,
            ends_round: watching.is_match(line),
        }
    }
}

fn kind(line: &[u8], has_place: bool) -> Kind {
    // The message of an exception may quote anything.
    if pattern!(r"^E(\ \ |$) | ^\s*[\w.]*(Error|Exception)(\ \[\w+\])?:\ ").is_match(line) {
        return Kind::Exception;
    }
    if is_pass(line) {
        return Kind::Progress;
    }
    if has_place && let Some(frame) = frame(line) {
        return frame;
    }
    if !has_place && is_total(line) {
        return Kind::Total {
            has_failures: counts_failures(line),
        };
    }
    if is_title(line) {
        return Kind::Title;
    }
    if pattern!(r"(^|\d:\ |^\s+=\ )(note|help|hint):").is_match(line) {
        return Kind::Plain;
    }
    labelled(line, has_place).unwrap_or_else(|| unlabelled(line, has_place))
}

/// A passing test's name may hold any word, so this is asked early.
pub(super) fn is_pass(line: &[u8]) -> bool {
    pattern!(
        r"(^|\s)(✓|✔|√)\ | ^\s*(ok|PASS|---\ (PASS|SKIP):|===\ (RUN|CONT|NAME|PAUSE)|\#\ Subtest:)\s
        | \.\.\ *(ok|(ignored|skipped|Passed)\b.*)$ | ^\[\ *(OK|RUN)\ *\]
        | (^|\]\ )PASSED\ \S+::| [^:=]\ (PASSED|SKIPPED|XFAIL)(\ \(.*\))?\ *(\[\ *\d+%\])?$
        | ^(\S+\ )?[.sxX]+\ +(\[\ *\d+%\]|\d+/\d+)$ | ^\.{4,}$ | ^=+\ test\ session\ starts"
    )
    .is_match(line)
}

fn frame(line: &[u8]) -> Option<Kind> {
    let is_before_message =
        pattern!(r#"^[\s|]*File\ ".*",\ line\ \d | ^[^\s:][^:]*\.py:\d+:(\ in\ \S+|\ ?)$"#)
            .is_match(line);
    let is_after_message = || {
        pattern!(
            r"^\s*(at|from|-->|❯|\#\d*)\ .*\d[^\ ]*(\ \{|\ ~?\[.*\]|:in\ .*)?$
            | ^\s+(\S+\ )?\S+:\d+\)?(\ \+0x\w+)?$
            | ^[^\s:][^:]*\.py:\d+:\ [A-Z][\w.]*$"
        )
        .is_match(line)
    };
    let library = pattern!(
        r"node_modules/ | (site|dist)-packages/ | /lib/(python|ruby) | <frozen | \bnode: | /rustc/
        | /\.cargo/ | /src/(runtime|testing|reflect)/ | /pkg/mod/ | _testmain | /gems/ | /vendor/
        | [\s(]/usr/(lib|share|include)/
        | at\ (java|javax|jdk|sun|junit|org\.(junit|apache|gradle|springframework))\."
    );
    (is_before_message || is_after_message()).then(|| Kind::Frame {
        is_library: library.is_match(line),
        is_before_message,
    })
}

fn is_total(line: &[u8]) -> bool {
    pattern!(
        r"(^\W*|[,:;.|=\]]\ +|\(|\ \ |\b(Found|with|generated)\ ) \d+\ ((tests?|specs?|examples?)\ )?
            (passed|failed|passing|failing|errors?|failures?|warnings?|problems?)([\ ,;.)]|$)
        | \b(Tests\ run|Tests|Failures):\ +\d | ^(\#|ℹ)\ (tests|pass|fail)\ \d+$
        | ^Ran\ \d+\ test | ^(OK|FAILED)(\ \(.*\))?$ | \bBUILD\ (SUCCESS|FAIL) | ^\ +Finished\ "
    )
    .is_match(line)
}

fn counts_failures(line: &[u8]) -> bool {
    pattern!(
        r"\b[1-9]\d*\ (\w+\ )?(fail|error) | (?i:fail(ures)?|errors)[:=\ ]\ *[1-9]\d*(,|\)|$) | FAIL"
    )
    .is_match(line)
}

fn is_title(line: &[u8]) -> bool {
    pattern!(r"^(={2,}>?\ |_{2,}\ |\#{2,}\ |-{4,}\ |(─|━|⎯){2,}\ ?).*[A-Za-z] | ^_\ \w.*\ _$")
        .is_match(line)
}

/// Reads a line that says how bad it is. The first label counts, since a message may quote another.
fn labelled(line: &[u8], has_place: bool) -> Option<Kind> {
    let exception = pattern!(
        r#"(^\s*|[:"|\]]\ +|Uncaught\ )([\w$]+(\.|::))*\w*(Error|Exception|Failure)(:(\ |$)|$|\ \[)
        | ^panic:\ "#
    );
    let error = pattern!(
        r"(^|[\s\[(=]) ( (?i:error|fatal)(\[\S+\]|\ [A-Z]+\d+)?\)?:(\ |$)
            | (ERROR|FATAL|CRITICAL|FAIL|FAILED|FAILURE)([\s:\]!]|$) )
        | \d:\d+\s+error\s | ^npm\ (error|ERR!) | :\ \*\*\*\ | ^\s*not\ ok\b | (^|\s)(✗|✘|✖|✕|×|●)\ 
        | panicked\ at | Segmentation\ fault | core\ dumped | undefined\ reference | multiple\ definition
        | (^|\d:\ )[EF]\d{3,4}[:\ ] | (^|\ )Error\ (at|in)\ 
        | [Aa]ssertion\ .*failed | command\ not\ found
        | ^(\S+\ )?[.sxX]*[FE][.FEsxX]*\ +\[\ *\d+%\]$ | ^(\S+\ )?(\.+[FE]|[FE]+\.)[.FEsxX]*$"
    );
    let warning = pattern!(
        r"(^|[\s\[(]) ( \w*(?i:warning)(\[\S+\]|\ [A-Z]+\d+)?\)?:(\ |$) | (WARN|WARNING)([\s:\]]|$) )
        | \d:\d+\s+warning\s | \d:\ [CRW]\d{3,4}[:\ ] | ^npm\ warn | (^|\s)⚠"
    );
    let labels = [
        (exception, Kind::Exception),
        (error, Kind::Report(Severity::Error)),
        (warning, Kind::Report(Severity::Warning)),
    ];
    let found = labels
        .into_iter()
        .filter_map(|(label, kind)| Some((label.find(line)?.start(), kind)));
    let (_, kind) = found.min_by_key(|(start, _)| *start)?;
    // Passing tests often log the errors that they provoke.
    let is_logged = || pattern!(r"^\W*(\d{4}.\d\d.\d\d.)?\d\d?:\d\d:\d\d|^ERROR:\S").is_match(line);
    Some(match kind {
        Kind::Report(Severity::Error) if !has_place && is_logged() => {
            Kind::Report(Severity::Mention)
        }
        kind => kind,
    })
}

fn unlabelled(line: &[u8], has_place: bool) -> Kind {
    let starts_with_place = || pattern!(r"^\s*\S+(:\d+|\(\d+,\d+\))(:|\ |$)").is_match(line);
    let is_item = pattern!(r"^\s*\d+\)\ \S | ^[A-Z]{1,4}\d{3,4}\ | ^\W*(Failed|Error)\ ");
    let mention = pattern!(
        r"(?i)(^|[\s\[(]) (errors?|fail(s|ed|ure)?|fatal|cannot|can't|could\ not|couldn't|unable\ to
            |not\ found|no\ such|denied|refused|invalid|unknown|undefined|unexpected|missing
            |timed\ out|killed|abort(ed|ing)?|exception) ([\s:,!\])]|\.?$)"
    );
    let step = pattern!(
        r"^\s*(\[[^\]]*\]\ |go:\ |make\S*\ )?
            ((?i:compiling|checking|download(ing|ed)|building|installing|collect(ing|ed)|fetching|linking)
            |Fresh|Requirement\ already|(Entering|Leaving)\ directory)\ 
        | ^(platform\ \w+\ --|rootdir:|cachedir:|configfile:|plugins:|testpaths:)\ "
    );
    if (has_place && starts_with_place()) || is_item.is_match(line) {
        Kind::Report(Severity::Unlabelled)
    } else if has_place || mention.is_match(line) {
        Kind::Report(Severity::Mention)
    } else if step.is_match(line) {
        Kind::Progress
    } else {
        Kind::Plain
    }
}
