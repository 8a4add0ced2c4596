//! Runs the programs that search is compared with. Each finds the matching lines and their numbers.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mcp_cli_bench::indexing::FILE_SET;
use mcp_cli_bench::{capture, time};
use testkit::{Project, Value, json, wait_until};

/// The number of hits in each file.
pub type Counts = BTreeMap<String, u64>;

pub struct Peers<'a> {
    project: &'a Project,
    /// The other indexes that are measured.
    pub indexed: Vec<Indexed<'a>>,
}

impl<'a> Peers<'a> {
    pub fn new(project: &'a Project) -> Self {
        let peers = Self {
            project,
            indexed: Vec::new(),
        };
        let version = peers.version();
        let major = version
            .split([' ', '.'])
            .nth(1)
            .and_then(|it| it.parse::<u32>().ok());
        assert!(
            major >= Some(15),
            "{version} is not the peer at its best: put ripgrep 15 on PATH"
        );
        peers
    }

    pub fn version(&self) -> String {
        let text = capture(self.project.command("rg").arg("--version"));
        let text = String::from_utf8_lossy(&text);
        text.lines().next().unwrap_or_default().to_owned()
    }

    pub fn rg(&self, arguments: &[&str]) -> (Duration, Vec<u8>) {
        time(|| capture(self.project.command("rg").args(FILE_SET).args(arguments)))
    }

    /// Returns the absolute paths of the tree's files, sorted.
    pub fn files(&self) -> Vec<PathBuf> {
        let listed = self.rg(&["--files"]).1;
        let mut files = Vec::from_iter(
            String::from_utf8_lossy(&listed)
                .lines()
                .map(|path| self.project.path(path)),
        );
        files.sort();
        files
    }

    pub fn ripgrep(&self, pattern: &str) -> (Duration, Counts) {
        let (took, output) = self.rg(&["-n", "-e", pattern]);
        (took, count_lines(&output))
    }

    /// Returns the hits that ours must equal. They differ from the timed run's only at a CR.
    pub fn ripgrep_crlf(&self, pattern: &str) -> Counts {
        count_lines(&self.rg(&["--crlf", "-n", "-e", pattern]).1)
    }
}

type TimedSearch<'a> = dyn Fn(&str) -> (Duration, u64) + Sync + 'a;

/// Another index, with its server running, which is its fastest form.
pub struct Indexed<'a> {
    pub name: &'static str,
    search: Box<TimedSearch<'a>>,
    server: Child,
}

impl<'a> Indexed<'a> {
    pub fn tgrep(project: &'a Project, program: &'a Path) -> Self {
        let index = project.scratch.join("tgrep");
        let command = |verb| {
            let mut command = project.command(program);
            command.args([verb, ".", "--index-path"]).arg(&index);
            command
        };
        capture(&mut command("index"));
        let server = serve(&mut command("serve"));
        wait_until("tgrep serves", || index.join("serve.json").exists());
        // The server goes over the tree once more after it starts.
        std::thread::sleep(Duration::from_secs(5));
        let search = move |pattern: &str| {
            let mut command = project.command(program);
            command
                .arg("--index-path")
                .arg(&index)
                .args(["-n", "--", pattern, "."]);
            let (took, output) = time(|| capture(&mut command));
            (took, count_lines(&output).values().sum())
        };
        Self {
            name: "tgrep",
            search: Box::new(search),
            server,
        }
    }

    /// `folder` holds `zoekt-index` and `zoekt-webserver`.
    pub fn zoekt(project: &Project, folder: &Path) -> Self {
        let command = |name| {
            let mut command = project.command(folder.join(name));
            command.arg("-index").arg(project.scratch.join("zoekt"));
            command
        };
        capture(
            command("zoekt-index")
                .arg("-disable_ctags")
                .arg(&project.root),
        );
        let address = TcpListener::bind("127.0.0.1:0")
            .and_then(|it| it.local_addr())
            .unwrap();
        let server =
            serve(command("zoekt-webserver").args(["-rpc", "-listen", &address.to_string()]));
        wait_until("zoekt serves", || TcpStream::connect(address).is_ok());
        // The server loads its shards after it starts to listen.
        std::thread::sleep(Duration::from_secs(5));
        let search = Box::new(move |pattern: &str| ask_zoekt(address, pattern));
        Self {
            name: "zoekt",
            search,
            server,
        }
    }

    /// Returns the time, and the number of matching lines.
    pub fn search(&self, pattern: &str) -> (Duration, u64) {
        (self.search)(pattern)
    }
}

impl Drop for Indexed<'_> {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn serve(command: &mut Command) -> Child {
    let quiet = command.stdin(Stdio::null()).stdout(Stdio::null());
    quiet.stderr(Stdio::null()).spawn().unwrap()
}

fn ask_zoekt(address: SocketAddr, pattern: &str) -> (Duration, u64) {
    let quoted = pattern.replace('\\', r"\\").replace('"', "\\\"");
    let body = json!({"Q": format!("case:yes content:\"{quoted}\"")}).to_string();
    let request = format!(
        "POST /api/search HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    let (took, _) = time(|| {
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap()
    });
    let reply: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    let files = reply["Result"]["Files"].as_array().into_iter().flatten();
    let lines = files.filter_map(|file| file["LineMatches"].as_array());
    (took, lines.map(|it| it.len() as u64).sum())
}

/// Counts each file's lines in output of the form `path:number:text`.
fn count_lines(output: &[u8]) -> Counts {
    let (output, mut counts) = (String::from_utf8_lossy(output), Counts::new());
    for line in output.lines() {
        let is_number = |rest: &str| {
            rest.split_once(':')
                .is_some_and(|it| it.0.parse::<u64>().is_ok())
        };
        let mut colons = line.match_indices(':').map(|(at, _)| at);
        if let Some(end) = colons.find(|&at| is_number(&line[at + 1..])) {
            *counts.entry(line[..end].to_owned()).or_default() += 1;
        }
    }
    counts
}
