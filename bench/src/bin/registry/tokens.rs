//! Counts the tokens of the users example as native, unified and mounted tools, and on the SDK.
//!
//! The model is scripted; the calls are real. A task costs what a model is billed for: on each
//! turn, the definitions and the conversation so far, and then what it says.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use mcp_cli_bench::{table, tokens};
use testkit::{Bridge, Output, Project, Value, json};

use crate::tasks::{TASKS, Task};

const MOUNT: &str = ".livefolders";

enum Interface<'a> {
    Native(Bridge),
    Unified(Bridge),
    Mounted(&'a Project),
    Sdk(Bridge),
}

/// Keeps the loopback API and the mount running until it is dropped.
struct Fixture {
    api: Child,
    project: Project,
}

impl Drop for Fixture {
    fn drop(&mut self) {
        self.project.cli(&["unmount", MOUNT]);
        self.api.kill().and_then(|()| self.api.wait()).ok();
    }
}

pub fn report(python: &str) -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let example = repository.join("doc/examples/users");
    let project = Project::new();
    let mut api = project.command(python);
    let api = api
        .arg(example.join("api.py"))
        .arg("0")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut stage = Fixture { api, project };
    let output = stage.api.stdout.take().context("the API has no output")?;
    let url = BufReader::new(output)
        .lines()
        .next()
        .context("the API did not start")??;

    let project = &stage.project;
    Output::of(
        project
            .cli_command()
            .args(["tool", "install", "--yes"])
            .arg(&example),
        b"",
    )
    .ok();
    project.write(
        project.state.join("secrets.env"),
        format!("users.USERS_URL={url}"),
    );
    std::fs::create_dir(project.path(MOUNT))?;
    let mounted = project.cli(&["mount", MOUNT]);
    let mut sdk = Bridge::spawn(
        project
            .command(python)
            .arg(repository.join("bench/peers/users_sdk.py"))
            .arg(&url),
    );
    sdk.initialize(json!({}));

    let mut interfaces = vec![
        Interface::Sdk(sdk),
        Interface::Native(project.bridge(&[])),
        Interface::Unified(project.bridge(&["--tools", "unified"])),
    ];
    if mounted.code == Some(0) {
        interfaces.push(Interface::Mounted(project));
    } else {
        println!(
            "\nThe mounted tools are left out: {}",
            mounted.stderr.trim()
        );
    }
    report_definitions(&mut interfaces);
    report_tasks(
        &mut interfaces,
        "Task, with name, description and input schema",
        as_shown,
    )?;
    report_tasks(&mut interfaces, "Task, with definitions as sent", as_sent)
}

fn report_definitions(interfaces: &mut [Interface]) {
    table(&[&["Definitions"], &titles(interfaces)[..]].concat());
    let mut each =
        |cost: fn(&mut Interface) -> usize| interfaces.iter_mut().map(cost).collect::<Vec<_>>();
    print_row(
        "as `tools/list` sends them",
        &each(|it| it.preamble(as_sent)),
    );
    print_row(
        "name, description and input schema",
        &each(|it| it.preamble(as_shown)),
    );
    print_row(
        "the same, with a client's `mcp__SERVER__` prefix",
        &each(|it| it.preamble(as_prefixed)),
    );
}

fn report_tasks(interfaces: &mut [Interface], title: &str, render: Render) -> Result<()> {
    table(&[&[title], &titles(interfaces)[..]].concat());
    let mut totals = vec![0; interfaces.len()];
    for task in &TASKS {
        let (costs, results): (Vec<_>, Vec<_>) = interfaces
            .iter_mut()
            .map(|interface| interface.perform(task, render))
            .unzip();
        let agree = results
            .iter()
            .all(|result| *result == results[0] && result.contains(task.evidence));
        ensure!(
            agree,
            "the results of \"{}\" are wrong or differ: {results:?}",
            task.question
        );
        print_row(task.kind, &costs);
        totals
            .iter_mut()
            .zip(costs)
            .for_each(|(total, cost)| *total += cost);
    }
    print_row("all eight", &totals);
    Ok(())
}

fn titles(interfaces: &[Interface]) -> Vec<&'static str> {
    ["SDK", "Native", "Unified", "Mounted"][..interfaces.len()].to_vec()
}

/// The first cost is the SDK's.
fn print_row(title: &str, costs: &[usize]) {
    let against_sdk = |&cost: &usize| {
        format!(
            " {cost} ({:+.1}%) |",
            (cost as f64 / costs[0] as f64 - 1.0) * 100.0
        )
    };
    println!(
        "| {title} | {} |{}",
        costs[0],
        costs[1..].iter().map(against_sdk).collect::<String>()
    );
}

/// Turns a server's name and one of its tools into what is counted.
type Render = fn(&str, &Value) -> Value;

fn as_sent(_server: &str, tool: &Value) -> Value {
    tool.clone()
}

/// Returns what a client passes on to the model, which leaves out the SDK's output schema.
fn as_shown(_server: &str, tool: &Value) -> Value {
    json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]})
}

fn as_prefixed(server: &str, tool: &Value) -> Value {
    let mut shown = as_shown(server, tool);
    shown["name"] = format!(
        "mcp__{server}__{}",
        tool["name"].as_str().unwrap_or_default()
    )
    .into();
    shown
}

impl Interface<'_> {
    /// Counts the tokens that tell a model of the users tools.
    fn preamble(&mut self, render: Render) -> usize {
        let (bridge, server, prefix) = match self {
            Self::Sdk(bridge) => (bridge, "users", ""),
            Self::Native(bridge) | Self::Unified(bridge) => (bridge, "mcp-cli", "users"),
            Self::Mounted(project) => {
                // An agent without MCP needs a shell, so the least definition of one counts.
                let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]});
                let shell =
                    json!([{"name": "sh", "description": "Run a command", "input_schema": schema}]);
                return tokens(&shell.to_string())
                    + tokens(
                        &project
                            .cli(&["tool", "schema", "--format", "manifest"])
                            .ok(),
                    );
            }
        };
        let listed = bridge.request("tools/list", json!({}));
        let is_users = |tool: &&Value| {
            tool["name"]
                .as_str()
                .is_some_and(|name| name.starts_with(prefix))
        };
        let tools = listed["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_users);
        tokens(
            &tools
                .map(|tool| render(server, tool))
                .collect::<Value>()
                .to_string(),
        )
    }

    /// Returns what the model says to make the call, and what it gets back.
    fn call(&mut self, endpoint: &str, input: Option<&str>) -> (Value, String) {
        let mut arguments = input.map_or(json!({}), |input| json!({"input": input}));
        let (bridge, name) = match self {
            Self::Sdk(bridge) => (bridge, endpoint.to_owned()),
            Self::Native(bridge) => (bridge, format!("users__{endpoint}")),
            Self::Unified(bridge) => {
                arguments["action"] = endpoint.into();
                (bridge, "users".to_owned())
            }
            Self::Mounted(project) => {
                let file = format!("{MOUNT}/tools/users/{endpoint}");
                let write = input
                    .map(|input| format!("echo {input} > {file} && "))
                    .unwrap_or_default();
                let command = format!("{write}cat {file}");
                let result = Output::of(project.command("sh").args(["-c", &command]), b"").ok();
                return (json!({"name": "sh", "input": {"command": command}}), result);
            }
        };
        (
            json!({"name": name, "input": arguments}),
            bridge.tool(&name, arguments).ok(),
        )
    }

    /// Returns the task's cost, and its last result.
    fn perform(&mut self, task: &Task, render: Render) -> (usize, String) {
        let mut context = self.preamble(render) + tokens(task.question);
        let (mut billed, mut last) = (0, String::new());
        for (endpoint, input) in task.calls {
            let (said, result) = self.call(endpoint, *input);
            context += tokens(&said.to_string());
            billed += context;
            context += tokens(&result);
            last = result;
        }
        (billed + context + tokens(task.answer), last)
    }
}
