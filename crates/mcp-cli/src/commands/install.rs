//! `mcp-cli install` and `uninstall`, and the agents' lines in `status` and `doctor`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use install::{
    AGENTS, Agent, Cleanup, FileEdit, Machine, Mode, Options, Plan, Registration, Scope, State,
};
use protocol::methods::daemon::Status;

use crate::check::Check;
use crate::paint;
use crate::project::Project;

const ALL: &str = "all";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Register the bridge with coding agents
    Install {
        #[command(flatten)]
        selection: Selection,
        /// Approve every tool, and turn off the agent's own search tools, or Codex's shell
        #[arg(long)]
        prefer_mcp: bool,
        /// As --prefer-mcp, and turn off every tool of the agent's that these replace
        #[arg(long)]
        only_mcp: bool,
        /// Offer only the tools that read
        #[arg(long)]
        read_only: bool,
    },
    /// Remove the registration, and put the earlier settings back
    Uninstall(Selection),
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Repeatable [default: Claude Code and Codex, whichever are on this machine]
    #[arg(long, value_name = "AGENT", value_delimiter = ',', value_parser = targets())]
    target: Vec<String>,
    /// Whose configuration: yours, or this project's
    #[arg(long, default_value = "user", value_parser = scopes())]
    scope: Scope,
    /// Print the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

fn targets() -> PossibleValuesParser {
    PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.id).chain([ALL]))
}

fn scopes() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(["user", "project"]).map(|name| {
        if name == "user" {
            Scope::User
        } else {
            Scope::Project
        }
    })
}

impl Selection {
    fn agents(&self, machine: &Machine) -> Vec<&'static Agent> {
        let names = |id: &str| self.target.iter().any(|target| target == id);
        let is_chosen = |agent: &&Agent| match self.target[..] {
            [] => agent.by_default && agent.is_present(machine),
            _ => names(agent.id) || (names(ALL) && agent.has_scope(self.scope)),
        };
        AGENTS.iter().filter(is_chosen).collect()
    }
}

fn machine(project: &Project) -> Result<Machine> {
    let endpoint = project.endpoint()?;
    Ok(Machine::current(endpoint.home.path(), &endpoint.root)?)
}

pub(crate) fn run(project: &Project, command: Command) -> Result<ExitCode> {
    let machine = machine(project)?;
    let (selection, options) = match command {
        Command::Install {
            selection,
            prefer_mcp,
            only_mcp,
            read_only,
        } => {
            let mode = match (only_mcp, prefer_mcp) {
                (true, _) => Mode::OnlyMcp,
                (_, true) => Mode::PreferMcp,
                _ => Mode::Plain,
            };
            let options = Options {
                scope: selection.scope,
                mode,
                read_only,
            };
            (selection, Some(options))
        }
        Command::Uninstall(selection) => (selection, None),
    };
    let agents = selection.agents(&machine);
    if agents.is_empty() && options.is_some() {
        let ids: Vec<_> = AGENTS.iter().map(|agent| agent.id).collect();
        bail!(
            "found neither Claude Code nor Codex. Name an agent with --target: {}",
            ids.join(", ")
        );
    }

    // All the work is done before any is printed, so that a closed pipe cannot cut it short.
    let carry_out = |agent| {
        let mut plan = match options {
            Some(options) => Plan::install(&machine, agent, options)?,
            None => Plan::uninstall(&machine, agent, selection.scope)?,
        };
        if !selection.dry_run {
            plan.commit()?;
        }
        Ok::<_, install::Error>(plan)
    };
    let outcomes: Vec<_> = agents
        .into_iter()
        .map(|agent| (agent, carry_out(agent)))
        .collect();
    let cleanup = if selection.dry_run {
        Ok(Cleanup::NoCopy)
    } else {
        install::remove_unused_copy(&machine)
    };

    let out = &mut anstream::stdout();
    for (agent, outcome) in &outcomes {
        match outcome {
            Ok(plan) => print_plan(out, agent, plan)?,
            Err(error) => anstream::eprintln!(
                "{}",
                paint::error(&format!("error: {}: {error}", agent.title))
            ),
        }
    }
    let mut plans = outcomes.iter().filter_map(|(_, it)| it.as_ref().ok());
    if let Some(folder) = plans.find_map(Plan::copies_to) {
        writeln!(
            out,
            "Agents start a copy of the programs in {}, since {} may be gone after an upgrade or a \
             cleared cache. After an upgrade, run install again.",
            folder.display(),
            machine.bridge.display()
        )?;
    }
    match cleanup? {
        Cleanup::Removed { folder } => writeln!(
            out,
            "Removed the copy of the programs in {}.",
            folder.display()
        )?,
        Cleanup::Kept { folder, used_by } if options.is_none() => writeln!(
            out,
            "The copy of the programs in {} stays, since {} still uses it.",
            folder.display(),
            used_by.display()
        )?,
        _ => {}
    }
    if selection.dry_run {
        writeln!(out, "This was a dry run: nothing was written.")?;
    } else if outcomes
        .iter()
        .any(|(_, outcome)| outcome.as_ref().is_ok_and(Plan::changes_anything))
    {
        writeln!(out, "Restart the agent for this to take effect.")?;
    } else if outcomes.is_empty() {
        writeln!(out, "Found neither Claude Code nor Codex.")?;
    }
    if options.is_none() && !selection.dry_run {
        for left in install::registrations(&machine)
            .iter()
            .filter(|found| matches!(found.state, State::Registered { .. }))
        {
            writeln!(
                out,
                "Still registered with {}. To remove that: mcp-cli uninstall --target {} --scope {}",
                left.agent.title, left.agent.id, left.scope
            )?;
        }
    }
    Ok(if outcomes.iter().all(|(_, outcome)| outcome.is_ok()) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn print_plan(out: &mut impl Write, agent: &Agent, plan: &Plan) -> io::Result<()> {
    writeln!(out, "{}", paint::styled(paint::HEADING, agent.title))?;
    plan.files
        .iter()
        .try_for_each(|file| print_edit(out, file))?;
    plan.permits
        .iter()
        .try_for_each(|line| writeln!(out, "  {line}"))?;
    if let Some(advice) = &plan.duplicates_plugin {
        writeln!(out, "  {}", paint::styled(paint::DOUBTFUL, advice))?;
    }
    if !plan.unenforced.is_empty() {
        writeln!(
            out,
            "  {}",
            paint::styled(
                paint::DOUBTFUL,
                "These rules of yours do not fully bind mcp-cli's tools:"
            )
        )?;
    }
    plan.unenforced
        .iter()
        .try_for_each(|line| writeln!(out, "    {line}"))
}

fn print_edit(out: &mut impl Write, file: &FileEdit) -> io::Result<()> {
    let note = if file.changes.is_empty() {
        ": nothing to change"
    } else {
        ""
    };
    writeln!(out, "  {}{note}", file.path.display())?;
    for change in &file.changes {
        for (sign, style, value) in [
            ('-', paint::BAD, &change.removed),
            ('+', paint::GOOD, &change.added),
        ] {
            if let Some(value) = value {
                writeln!(
                    out,
                    "    {}",
                    paint::styled(style, &format!("{sign} {} = {value}", change.key))
                )?;
            }
        }
    }
    if !file.left.is_empty() {
        let heading = "No receipt shows that install wrote these, so they stay. Remove by hand any that you did not set:";
        writeln!(out, "    {}", paint::styled(paint::DOUBTFUL, heading))?;
    }
    file.left
        .iter()
        .try_for_each(|setting| writeln!(out, "      {setting}"))?;
    file.backup
        .iter()
        .try_for_each(|backup| writeln!(out, "    backup: {}", backup.display()))
}

fn describe(found: &Registration) -> String {
    let path = found.path.display();
    match (&found.state, &found.problem) {
        (State::Registered { .. }, Some(problem)) => format!("registered in {path}. {problem}"),
        (
            State::Registered {
                mode, read_only, ..
            },
            None,
        ) => {
            let flags = mode
                .flag()
                .into_iter()
                .chain(read_only.then_some("--read-only"));
            let flags: String = flags.map(|flag| format!(", {flag}")).collect();
            format!("registered in {path}{flags}")
        }
        (_, Some(problem)) => problem.clone(),
        (State::Plugin, None) => format!("served by the plugin, which is on in {path}"),
        (_, None) => format!(
            "not registered. Run: mcp-cli install --target {}",
            found.agent.id
        ),
    }
}

/// Returns the lines for `doctor`.
pub(crate) fn checks(project: &Project, _status: Option<&Status>) -> Vec<Check> {
    let registrations = match machine(project) {
        Ok(machine) => install::registrations(&machine),
        Err(error) => return vec![Check::warn("agents", format!("{error:#}"))],
    };
    if registrations.is_empty() {
        return vec![Check::warn(
            "agents",
            "none was found. Run: mcp-cli install --target AGENT",
        )];
    }
    let check = |found: &Registration| match (&found.state, &found.problem) {
        (State::Absent, _) => Check::warn(found.agent.title, describe(found)),
        (_, Some(_)) => Check::fail(found.agent.title, describe(found)),
        (_, None) => Check::ok(found.agent.title, describe(found)),
    };
    let mut checks = Vec::new();
    for found in &registrations {
        checks.push(check(found));
        checks.extend(
            found
                .warnings
                .iter()
                .map(|it| Check::warn(found.agent.title, it)),
        );
    }
    checks
}

/// Returns the lines for `status`.
pub(crate) fn summary(project: &Project) -> Vec<String> {
    match machine(project) {
        Ok(machine) => install::registrations(&machine)
            .iter()
            .map(|found| format!("{}: {}", found.agent.title, describe(found)))
            .collect(),
        Err(error) => vec![format!("{error:#}")],
    }
}
