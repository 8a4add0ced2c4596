//! Reads back how each agent is set up.

use std::path::PathBuf;

use crate::agents::Request;
use crate::document::{self, strings};
use crate::installed::{self, InstalledFile};
use crate::setting::{Setting, Want};
use crate::{AGENTS, Agent, BRIDGE, Error, Machine, Mode, Options, Scope, hook};

#[derive(Debug)]
pub struct Registration {
    pub agent: &'static Agent,
    pub scope: Scope,
    /// The file that lists the agent's servers, or its plugins.
    pub path: PathBuf,
    pub state: State,
    /// What keeps a registration from working, and the fix, in a sentence or two.
    pub problem: Option<String>,
    /// What works worse than it could, and the fix, in a sentence or two each.
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum State {
    Absent,
    /// `command` is the program and its arguments, as the agent will start them.
    Registered {
        command: Vec<String>,
        mode: Mode,
        read_only: bool,
    },
    /// The agent starts us through its plugin alone, which `path` turns on.
    Plugin,
    Unreadable,
}

/// Returns one entry for each agent that is on the machine, and one for each that the
/// project's own files register us with. It only reads.
pub fn registrations(machine: &Machine) -> Vec<Registration> {
    let mut found: Vec<Registration> = Vec::new();
    for agent in &AGENTS {
        for scope in [Scope::User, Scope::Project] {
            let Some(path) = agent.files[0].path(machine, scope) else {
                continue;
            };
            let mut each = Registration {
                agent,
                scope,
                path,
                state: State::Absent,
                problem: None,
                warnings: Vec::new(),
            };
            if let Err(error) = each.inspect(machine) {
                (each.state, each.problem) = (State::Unreadable, Some(error.to_string()));
            }
            // Both scopes are bound by the same rules, which are listed once.
            each.warnings
                .retain(|it| found.iter().all(|other| !other.warnings.contains(it)));
            let is_news =
                each.state != State::Absent || (scope == Scope::User && agent.is_present(machine));
            if is_news && found.iter().all(|other| other.path != each.path) {
                found.push(each);
            }
        }
    }
    // An agent that the project's file registers is not lacking.
    let in_project: Vec<_> = found
        .iter()
        .filter(|each| each.scope == Scope::Project && each.problem.is_none())
        .map(|each| each.agent.id)
        .collect();
    found.retain(|each| each.state != State::Absent || !in_project.contains(&each.agent.id));
    for each in &mut found {
        each.account_for_plugin(machine);
    }
    found
}

impl Registration {
    fn account_for_plugin(&mut self, machine: &Machine) {
        let Some(plugin) = (self.agent.plugin)(machine) else {
            return;
        };
        match self.state {
            State::Registered { .. } => self.warnings.push(plugin.conflict(self.agent, self.scope)),
            State::Absent => {
                self.problem = plugin.bridge.is_none().then(|| {
                    format!("The plugin is on, but finds no {BRIDGE}. Put that on your PATH.")
                });
                self.warnings.extend((self.agent.unenforced)(machine));
                (self.state, self.path) = (State::Plugin, plugin.enabled_in);
            }
            State::Plugin | State::Unreadable => {}
        }
    }

    fn inspect(&mut self, machine: &Machine) -> Result<(), Error> {
        let (agent, scope) = (self.agent, self.scope);
        let Some(entry) = document::load(&self.path)?.get(&agent.entry_key()) else {
            return Ok(());
        };
        let files = installed::read(machine, agent, scope)?;
        let command = [strings(&entry["command"]), strings(&entry["args"])].concat();
        let read_only = command.iter().any(|argument| argument == "--read-only");
        let mode = mode_of(agent, scope, &files);
        let flags = [
            (scope == Scope::Project).then_some("--scope project"),
            mode.flag(),
            read_only.then_some("--read-only"),
        ];
        let flags: String = flags
            .into_iter()
            .flatten()
            .map(|flag| format!(" {flag}"))
            .collect();
        let fix = format!("Run: mcp-cli install --target {}{flags}", agent.id);

        let in_force = (agent.tool_rules)(machine, scope, &document::load)?;
        let lifted =
            installed::user_rules(machine, agent, scope, &files)?.denials_lifted_by(&in_force);
        let program = command.first().map_or("", String::as_str);
        self.problem = match machine.find(program) {
            _ if entry["enabled"] == false || entry["disabled"] == true => Some(format!(
                "The server is turned off. Turn it on in {}.",
                agent.title
            )),
            _ if !lifted.is_empty() => Some(format!(
                "A setting that install wrote overrides your denial of {}. {fix}",
                lifted.join(", ")
            )),
            None => Some(format!(
                "It starts {program:?}, which does not exist. {fix}"
            )),
            Some(found) if machine.is_our_bridge(&found) => None,
            Some(found) if found == machine.copied_bridge() => Some(format!(
                "It starts {}, which is a copy of another build. {fix}",
                found.display()
            )),
            Some(found) => Some(format!(
                "It starts {}, not {}. {fix}",
                found.display(),
                machine.bridge.display()
            )),
        };
        if self.problem.is_none() {
            self.warnings.extend(hook_warning(machine, &files, &fix));
        }
        self.warnings.extend((agent.unenforced)(machine));
        self.state = State::Registered {
            command,
            mode,
            read_only,
        };
        Ok(())
    }
}

/// Tells from the settings in `files` which mode was installed.
fn mode_of(agent: &Agent, scope: Scope, files: &[InstalledFile]) -> Mode {
    let added = |file: &InstalledFile, before, mode| {
        let [earlier, mut later] = [before, mode].map(|mode| {
            let options = Options {
                scope,
                mode,
                read_only: true,
            };
            (file.config.settings)(&Request::widest(agent.servers, options))
        });
        later.retain(|setting| !earlier.contains(setting));
        later
    };
    // An earlier release may have added fewer settings, so one is enough.
    let prefers = |file: &InstalledFile| {
        let is_ours = |it: &Setting| file.receipt.records(it) && it.holds(&*file.document);
        added(file, Mode::Plain, Mode::PreferMcp)
            .iter()
            .any(is_ours)
    };
    let has_only_ours = |file: &InstalledFile| {
        added(file, Mode::PreferMcp, Mode::OnlyMcp)
            .iter()
            .all(|it| it.holds(&*file.document))
    };
    match (files.iter().any(prefers), files.iter().all(has_only_ours)) {
        (false, _) => Mode::Plain,
        (true, false) => Mode::PreferMcp,
        (true, true) => Mode::OnlyMcp,
    }
}

/// Says why the hook will not run, for an agent that should have one.
fn hook_warning(machine: &Machine, files: &[InstalledFile], fix: &str) -> Option<String> {
    const EFFECT: &str = "so a subagent in its own worktree acts on its parent's files";
    let is_hook = |setting: &Setting| matches!(setting.want, Want::Hook(_));
    let file = files
        .iter()
        .find(|file| file.possible.iter().any(is_hook))?;
    // A hook in either scope serves a server in either.
    let paths = [Scope::User, Scope::Project]
        .into_iter()
        .filter_map(|scope| file.config.path(machine, scope));
    let mut is_set_up = false;
    for (path, document) in
        paths.filter_map(|path| Some((path.clone(), document::load(&path).ok()?)))
    {
        if document::value_at(&*document, "disableAllHooks") == true {
            return Some(format!(
                "Hooks are off, {EFFECT}. Remove disableAllHooks from {}.",
                path.display()
            ));
        }
        let mut bridges = hook::commands(&*document)
            .into_iter()
            .filter_map(|it| machine.find(&hook::bridge_of(&it)?));
        is_set_up |= bridges.any(|bridge| machine.is_our_bridge(&bridge));
    }
    (!is_set_up)
        .then(|| format!("The PreToolUse hook for this mcp-cli is missing, {EFFECT}. {fix}"))
}
