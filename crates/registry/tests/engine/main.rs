//! The registry on real folders, with real processes in the real sandbox.

mod calls;
mod confinement;
mod doctor;
mod hints;
mod installing;
mod loading;
mod manifests;
mod tree;
mod views;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use mcp_cli_registry as registry;
use registry::{CallContext, Layout, Registry};
use tempfile::TempDir;

exec::launcher_in_tests!();

static SANDBOX: LazyLock<exec::Sandbox> = LazyLock::new(Default::default);

/// A user with an empty home and an empty project.
struct Fixture {
    dir: PathBuf,
    layout: Layout,
    registry: Arc<Registry>,
    env: BTreeMap<String, String>,
    sandbox: exec::Sandbox,
    _temporary: TempDir,
}

impl Fixture {
    fn new() -> Self {
        Self::with_sandbox(SANDBOX.clone())
    }

    fn with_sandbox(sandbox: exec::Sandbox) -> Self {
        let temporary = tempfile::tempdir().unwrap();
        let dir = temporary.path().canonicalize().unwrap();
        fs::create_dir(dir.join("project")).unwrap();
        let layout = Layout::new(
            &dir.join("home"),
            &dir.join("project"),
            &dir.join("home/trust/project"),
        );
        let registry = Arc::new(Registry::new(layout.clone(), "/bin/false".into()));
        Self {
            dir,
            layout,
            registry,
            env: BTreeMap::new(),
            sandbox,
            _temporary: temporary,
        }
    }

    /// Creates a fixture with one user tool, `t`.
    fn with(manifest: &str) -> Self {
        let fixture = Self::new();
        fixture.tool("t", manifest);
        fixture
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Writes a user tool's manifest, in which `@` is replaced by the fixture's folder.
    fn tool(&self, name: &str, manifest: &str) -> PathBuf {
        self.write(
            &format!("home/tools/{name}/folder.yaml"),
            self.expand(manifest),
        )
    }

    fn project_tool(&self, name: &str, manifest: &str) {
        self.write(
            &format!("project/.mcp-cli/tools/{name}/folder.yaml"),
            self.expand(manifest),
        );
    }

    fn expand(&self, text: &str) -> String {
        text.replace('@', self.dir.to_str().unwrap())
    }

    fn trust(&self) {
        registry::trust::TrustRequest::new(&self.layout)
            .accept()
            .unwrap();
    }

    fn try_call(
        &self,
        target: &str,
        input: Option<&[u8]>,
        cancel: &vfs::Cancel,
    ) -> registry::Result<registry::Outcome> {
        let (tool, endpoint) = target.split_once('/').unwrap();
        let rules = policy::Rules {
            state_dir: Some(self.dir.join("home")),
            ..Default::default()
        };
        let policy = policy::Policy::new(&self.dir.join("project"), rules).unwrap();
        self.registry.call(
            &*self.registry.tool(tool)?,
            endpoint,
            input,
            CallContext {
                policy: &policy.with_environment(self.env.clone().into_iter().collect()),
                timeout: Duration::from_secs(60),
                sandbox: &self.sandbox,
                cancel,
            },
        )
    }

    /// Calls `tool/endpoint`, and gives its output, failure or error as text.
    fn call(&self, target: &str, input: impl AsRef<[u8]>) -> String {
        let input = Some(input.as_ref()).filter(|input| !input.is_empty());
        match self.try_call(target, input, &vfs::Cancel::new()) {
            Ok(Ok(output)) => String::from_utf8_lossy(&output).into_owned(),
            Ok(Err(failure)) => failure.to_string(),
            Err(error) => format!("error: {error}"),
        }
    }

    fn tree(&self) -> registry::tree::Tree<'_> {
        registry::tree::Tree {
            registry: &self.registry,
            mount: "/mnt",
        }
    }

    fn page(&self, path: &str) -> String {
        String::from_utf8(self.tree().read(path, 0, usize::MAX).unwrap()).unwrap()
    }

    fn errors(&self) -> String {
        self.registry
            .catalog()
            .errors
            .iter()
            .map(|error| format!("{error}\n"))
            .collect()
    }
}

/// Builds a manifest with one endpoint, `run`, followed by `rest`.
fn running(handler: &str, rest: &str) -> String {
    let handler = serde_json::Value::from(handler);
    format!("files:\n  - name: run\n    type: write_invoke\n    handler: {handler}\n{rest}\n")
}

fn make_executable(path: &Path) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(
            std::time::Instant::now() < deadline,
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(
        text.as_ref().contains(part),
        "expected {part:?} in:\n{}",
        text.as_ref()
    );
}
