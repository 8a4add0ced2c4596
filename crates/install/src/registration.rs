//! Reads back how each agent is set up.

use std::path::PathBuf;

use serde_json::Value;

use crate::agents::Request;
use crate::{AGENTS, Agent, Error, Machine, Options, Scope, document, file};

#[derive(Debug)]
pub struct Registration {
    pub agent: &'static Agent,
    pub scope: Scope,
    /// The file that lists the agent's servers.
    pub path: PathBuf,
    pub state: State,
    /// What keeps a registration from working, and the fix, in a sentence or two.
    pub problem: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum State {
    Absent,
    /// `command` is the program and its arguments, as the agent will start them.
    Registered {
        command: Vec<String>,
        prefer_mcp: bool,
        read_only: bool,
    },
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
            let (state, problem) = inspect(machine, agent, scope)
                .unwrap_or_else(|error| (State::Unreadable, Some(error.to_string())));
            let is_news =
                state != State::Absent || (scope == Scope::User && agent.is_present(machine));
            if is_news && found.iter().all(|other| other.path != path) {
                found.push(Registration {
                    agent,
                    scope,
                    path,
                    state,
                    problem,
                });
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
    found
}

/// Makes a request for recognising what an install wrote, whatever its command and flags were.
pub(crate) fn any_request(agent: &Agent, scope: Scope) -> Request<'_> {
    Request {
        servers: agent.servers,
        command: "",
        options: Options {
            scope,
            ..Options::default()
        },
    }
}

fn inspect(
    machine: &Machine,
    agent: &Agent,
    scope: Scope,
) -> Result<(State, Option<String>), Error> {
    let request = any_request(agent, scope);
    let mut entry = None;
    let mut prefer_mcp = false;
    for config in agent.files {
        let Some(path) = config.path(machine, scope) else {
            continue;
        };
        let document = document::parse(&path, &file::read(&path)?.unwrap_or_default())?;
        entry = entry.or_else(|| document.get(&request.entry_key()));
        if entry.is_none() {
            break;
        }
        prefer_mcp |= !config.preference_in(&request, &*document).is_empty();
    }
    let Some(entry) = entry else {
        return Ok((State::Absent, None));
    };

    let command: Vec<String> = ["command", "args"]
        .into_iter()
        .flat_map(|field| strings(&entry[field]))
        .collect();
    let read_only = command.iter().any(|argument| argument == "--read-only");
    let flags = [
        (scope == Scope::Project, " --scope project"),
        (prefer_mcp, " --prefer-mcp"),
        (read_only, " --read-only"),
    ];
    let flags: String = flags
        .into_iter()
        .filter_map(|(is_set, flag)| is_set.then_some(flag))
        .collect();
    let fix = format!("Run: mcp-cli install --target {}{flags}", agent.id);

    let program = command.first().map_or("", String::as_str);
    let problem = match machine.find(program) {
        _ if entry["enabled"] == false || entry["disabled"] == true => Some(format!(
            "The server is turned off. Turn it on in {}.",
            agent.title
        )),
        None => Some(format!(
            "It starts {program:?}, which does not exist. {fix}"
        )),
        Some(found) if !machine.is_our_bridge(&found) => Some(format!(
            "It starts {}, not {}. {fix}",
            found.display(),
            machine.bridge.display()
        )),
        Some(_) => None,
    };
    Ok((
        State::Registered {
            command,
            prefer_mcp,
            read_only,
        },
        problem,
    ))
}

fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
