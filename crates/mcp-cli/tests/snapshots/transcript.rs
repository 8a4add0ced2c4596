//! Plays a script against the real programs, and records each call with its whole reply.
//!
//! A script has one step on each line:
//!
//! | Step | Meaning |
//! | --- | --- |
//! | `# text` | A heading. |
//! | `! command` | A shell command that prepares the project. It must succeed. |
//! | `$ command` | A shell command whose output and exit status are recorded. |
//! | `> tool {json}` | An MCP tool call through the bridge. |
//! | `>~ tool {json}` | The same, with the middle of a very long reply left out. |
//! | `mcp method {json}` | Any other MCP request to the bridge. |
//! | `rpc method {json}` | A request on the daemon's socket. |
//! | `frame text` | Those bytes as a frame on the daemon's socket. |
//! | `bridge flags` | Starts a new bridge, and so a new session, with those flags. |
//!
//! `<tmp>` is the folder that holds `project`, `home` and `state`. `<cursor>` is the last cursor in
//! a reply, and `<version-1>` the first file version. All three work in steps as well as in replies.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use testkit::{Bridge, Output, Project, Rpc, Value, json, program};

/// `commit MESSAGE` dates each commit a day after the last, so that commit ids never vary.
const SHELL_FUNCTIONS: &str = r#"
commit() {
    date="$((1704110400 + 86400 * $(git rev-list --all --count))) +0100"
    git add -A && GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git commit -q --allow-empty -m "$@"
}
"#;

/// Patterns for what differs between runs or machines, each with its replacement.
const REDACTIONS: &[(&str, &str)] = &[
    (
        r#"("(?:pid|built|uptime_seconds|p\d\d_us)": ?)\d+"#,
        "${1}<n>",
    ),
    (r"\b(pid|duration_ms:) \d+", "$1 <n>"),
    (r"(running as job \S+ for) \d+ s", "$1 <n> s"),
    // An edit names tests only if it finds them at once.
    (r"\nnearest tests\b.*", ""),
    (r"/projects/[\w.-]+", "/projects/<id>"),
    (r"\S*/mcp-cli-\d+/\w+\.sock", "<socket>"),
    (r"(?m)^warning: this machine gives .*\n", ""),
    (r#"\\nwarning: this machine gives [^"]*"#, ""),
    (r#"(?m)^  "notes": \["warning: this machine gives .*\n"#, ""),
    (r#","notes":\["warning: this machine gives [^"]*"\]"#, ""),
];

static FILE_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\b(version"?:? ?"?|is )([0-9a-f]{16,32})\b"#).unwrap());
static CURSOR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"("cursor": ?")([^"@]+)"#).unwrap());

pub struct Transcript {
    // These two are dropped before the project, so that neither restarts its daemon.
    bridge: Option<Bridge>,
    rpc: Option<Rpc>,
    pub project: Project,
    text: String,
    redactions: Vec<(&'static str, &'static str)>,
    versions: Vec<String>,
    cursor: String,
}

impl Transcript {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let project = Project::with_files(files);
        let bin = project.scratch.join("bin");
        std::fs::create_dir(&bin).unwrap();
        for name in ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"] {
            std::os::unix::fs::symlink(program(name), bin.join(name)).unwrap();
        }
        Self {
            bridge: None,
            rpc: None,
            project,
            text: String::new(),
            redactions: REDACTIONS.to_vec(),
            versions: Vec::new(),
            cursor: String::new(),
        }
    }

    /// Replaces every match of `pattern` in the finished transcript.
    pub fn redact(mut self, pattern: &'static str, replacement: &'static str) -> Self {
        self.redactions.push((pattern, replacement));
        self
    }

    /// Runs a shell script that must succeed, and records nothing.
    pub fn prepare(self, script: &str) -> Self {
        self.shell(&format!("set -e\n{script}")).ok();
        self
    }

    pub fn play(mut self, script: &str) -> Self {
        for step in script.lines().map(str::trim).filter(|it| !it.is_empty()) {
            let reply = self.perform(step);
            self.record(step, &reply);
        }
        self
    }

    /// Records a step that the test carried out itself.
    pub fn record(&mut self, step: &str, reply: &str) {
        let reply = FILE_VERSION.replace_all(reply, |found: &Captures| {
            let known = self.versions.iter().position(|it| *it == found[2]);
            let index = known.unwrap_or_else(|| {
                self.versions.push(found[2].to_owned());
                self.versions.len() - 1
            });
            format!("{}<version-{}>", &found[1], index + 1)
        });
        let reply = CURSOR.replace_all(&reply, |found: &Captures| {
            self.cursor = found[2].to_owned();
            format!("{}<cursor>", &found[1])
        });
        writeln!(self.text, "{step}\n{reply}").unwrap();
    }

    /// Compares the transcript with `transcripts/NAME.snap`.
    pub fn check(self, name: &str) {
        let programs = program("mcp-cli").canonicalize().unwrap();
        let mut text = (self.text)
            .replace(programs.parent().unwrap().to_str().unwrap(), "<tmp>/bin")
            .replace(self.project.scratch.to_str().unwrap(), "<tmp>")
            .replace(env!("CARGO_PKG_VERSION"), "<release>")
            .replace('\x1b', "␛")
            .replace('\r', "␍")
            .replace('\0', "␀");
        for (pattern, replacement) in &self.redactions {
            let pattern = Regex::new(pattern).unwrap();
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        insta::with_settings!({
            snapshot_path => "transcripts",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(name, text) });
    }

    fn perform(&mut self, step: &str) -> String {
        let mut step = step
            .replace("<tmp>", self.project.scratch.to_str().unwrap())
            .replace("<cursor>", &self.cursor);
        for (index, version) in self.versions.iter().enumerate() {
            step = step.replace(&format!("<version-{}>", index + 1), version);
        }
        let (kind, rest) = step.split_once(' ').unwrap_or((&step, ""));
        let call = || {
            let (name, json) = rest.split_once(' ').unwrap_or((rest, "{}"));
            let arguments = serde_json::from_str::<Value>(json);
            (name, arguments.unwrap_or_else(|e| panic!("{step}: {e}")))
        };
        match kind {
            "#" => String::new(),
            "!" => self.shell(rest).ok(),
            "$" => show_output(&self.shell(rest)),
            ">" | ">~" => {
                let (name, arguments) = call();
                let params = json!({"name": name, "arguments": arguments});
                let reply = show_tool_reply(&self.bridge().request("tools/call", params));
                if kind == ">" { reply } else { abridge(&reply) }
            }
            "mcp" => {
                let (method, params) = call();
                show_object(&self.bridge().request(method, params))
            }
            "rpc" => {
                let (method, params) = call();
                self.rpc().send(method, params).unwrap();
                let mut response = self.rpc().receive().unwrap();
                // The other fields of `mcp.call` are for our own clients, and never reach an agent.
                if let ("mcp.call", Some(Value::Object(result))) =
                    (method, response.get_mut("result"))
                {
                    result.retain(|name, _| name == "content" || name == "isError");
                }
                show_response(&response)
            }
            "frame" => {
                self.rpc().send_frame(rest.as_bytes()).unwrap();
                format!("{}\n", self.rpc().receive().unwrap())
            }
            "bridge" => {
                let flags: Vec<_> = rest.split_whitespace().collect();
                self.start_bridge(&flags);
                String::new()
            }
            _ => panic!("this is no step: {step}"),
        }
    }

    fn shell(&self, script: &str) -> Output {
        let script = format!("{SHELL_FUNCTIONS}PATH=$0/bin:$PATH\n{script}");
        let mut shell = self.project.command("sh");
        Output::of(shell.args(["-c", &script]).arg(&self.project.scratch), b"")
    }

    /// The daemon is started first, because the bridge lists tools without a slow one.
    fn start_bridge(&mut self, flags: &[&str]) {
        self.project.rpc();
        self.bridge = Some(self.project.bridge(flags));
    }

    pub fn bridge(&mut self) -> &mut Bridge {
        if self.bridge.is_none() {
            self.start_bridge(&[]);
        }
        self.bridge.as_mut().unwrap()
    }

    pub fn rpc(&mut self) -> &mut Rpc {
        self.rpc.get_or_insert_with(|| self.project.rpc())
    }
}

/// A text that ends with a line end is followed by an empty line.
fn show_tool_reply(result: &Value) -> String {
    let show = |block: &Value| block["text"].as_str().map_or(block.to_string(), Into::into);
    let blocks = Vec::from_iter(result["content"].as_array().unwrap().iter().map(show));
    let mut rest = result.as_object().unwrap().clone();
    rest.shift_remove("content");
    let blocks = blocks.join("\n[next block]\n");
    format!("{blocks}\n{}\n", Value::Object(rest))
}

fn show_output(output: &Output) -> String {
    let stream = |heading: &str, text: &str| match text.chars().last() {
        None => String::new(),
        Some('\n') => format!("{heading}{text}"),
        Some(_) => format!("{heading}{text}[no line end]\n"),
    };
    let (stdout, stderr) = (&output.stdout, &output.stderr);
    let status = output.code.unwrap();
    stream("", stdout) + &stream("[stderr]\n", stderr) + &format!("[exit {status}]\n")
}

pub fn show_response(response: &Value) -> String {
    match response.get("error") {
        Some(error) => format!("error {error}\n"),
        None => show_object(&response["result"]),
    }
}

/// Puts each field on a line, and each item of a list of objects too.
pub fn show_object(object: &Value) -> String {
    let mut text = "{\n".to_owned();
    for (name, value) in object.as_object().unwrap() {
        let value = match value {
            Value::Array(items) if items.first().is_some_and(Value::is_object) => {
                let rows: String = items.iter().map(|it| format!("    {it}\n")).collect();
                format!("[\n{rows}  ]")
            }
            _ => value.to_string(),
        };
        writeln!(text, "  {name:?}: {value}").unwrap();
    }
    text + "}\n"
}

fn abridge(reply: &str) -> String {
    const KEPT_BYTES: usize = 300;
    let head = reply.floor_char_boundary(KEPT_BYTES);
    let tail = reply.floor_char_boundary(reply.len().saturating_sub(KEPT_BYTES).max(head));
    let (left_out, head, tail) = (tail - head, &reply[..head], &reply[tail..]);
    format!("{head}\n[the test left out {left_out} bytes]\n{tail}")
}
