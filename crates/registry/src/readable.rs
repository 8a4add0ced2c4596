//! Says which programs and files a tool's processes can use, without starting any.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use exec::Profile;
use policy::Environment;

use crate::disk;
use crate::tool::Tool;
use crate::wrapped::command::installation;

pub(crate) const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Common programs fail where one of these exists and cannot be read.
static SYSTEM_SETTINGS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    const NAMES: [&str; 7] = [
        "fonts",
        "gitattributes",
        "gitconfig",
        "magic",
        "mime.types",
        "protocols",
        "timezone",
    ];
    const PREFIXES: [&str; 3] = ["java", "perl", "python"];
    let entries = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    let is_needed = |entry: &std::fs::DirEntry| {
        let name = entry.file_name();
        NAMES.iter().any(|it| name == *it)
            || PREFIXES
                .iter()
                .any(|it| name.as_bytes().starts_with(it.as_bytes()))
    };
    entries.filter(is_needed).map(|it| it.path()).collect()
});

/// What one kind of a tool's processes can read, and where it finds its programs.
#[derive(Clone)]
pub(crate) struct Readable {
    pub profile: Profile,
    pub path: Vec<PathBuf>,
}

impl Readable {
    pub(crate) fn by_handler(tool: &Tool, env: &Environment) -> Self {
        Self::new(tool, env, Vec::new())
    }

    /// A wrapped server can also read its own program.
    pub(crate) fn by_server(tool: &Tool, program: &str, env: &Environment) -> Self {
        // A tool could plant links in what it can write, and so choose what it reads.
        let planted = |path: &Path| {
            let path = disk::resolve(path.parent().unwrap_or(path));
            let own = [&tool.layout.home, &tool.dir].into_iter();
            is_within(&path, own.chain(&tool.grants.write)) || is_within(&path, project_of(tool))
        };
        Self::new(tool, env, installation(program, callers_path(env), planted))
    }

    fn new(tool: &Tool, env: &Environment, programs: Vec<PathBuf>) -> Self {
        let project = project_of(tool);
        let mut profile = Profile::system_only();
        profile.read.extend(tool.grants.read.iter().cloned());
        profile.read.extend(programs);
        // The project's folders stay off the PATH, so that it cannot replace `curl` and see a secret.
        let mut path: Vec<_> = callers_path(env).collect();
        path.retain(|folder| is_within(folder, &profile.read) && !is_within(folder, project));
        for folder in SYSTEM_PATH.map(PathBuf::from) {
            if !path.contains(&folder) {
                path.push(folder);
            }
        }
        profile.read.extend_from_slice(&SYSTEM_SETTINGS);
        profile.read.push(tool.dir.clone());
        profile.read.extend(project.cloned());
        Self { profile, path }
    }

    /// Says why `program` cannot be run from the tool's folder, and what to do about it.
    pub(crate) fn program_problem(
        &self,
        tool: &Tool,
        program: &str,
        env: &Environment,
    ) -> Option<String> {
        let found = match program.contains('/') {
            true => Some(tool.dir.join(program)).filter(|it| it.exists()),
            false => (self.path.iter().cloned().chain(callers_path(env)))
                .map(|folder| folder.join(program))
                .find(|it| is_executable(it)),
        };
        let Some(found) = found else {
            return Some(match program.contains('/') {
                true => format!("the program `{program}` does not exist"),
                false if tool.dir.join(program).is_file() => {
                    format!("the program `{program}` is not on the PATH; write it as `./{program}`")
                }
                false => format!("the program `{program}` is not on the PATH; install it"),
            });
        };
        if !is_executable(&found) {
            let path = policy::shell_word(&found.to_string_lossy()).to_string();
            return Some(format!(
                "`{program}` is not executable; run `chmod +x {path}`"
            ));
        }
        let (folder, real) = (found.parent()?, disk::resolve(&found));
        let is_off_path = !program.contains('/') && !self.path.iter().any(|it| it == folder);
        if is_off_path
            && let Some(rest) = project_of(tool).and_then(|it| found.strip_prefix(it).ok())
        {
            return Some(format!(
                "the project's programs are not on a handler's PATH; write `{program}` as `\"$MCP_CLI_ROOT/{}\"`",
                rest.display()
            ));
        }
        let is_readable = is_within(&real, self.profile.read.iter().chain(&tool.grants.write));
        let mut lacking = Vec::from_iter(is_off_path.then_some(folder));
        lacking.extend(
            real.parent()
                .filter(|it| !is_readable && !lacking.contains(it)),
        );
        // A program in a `bin` folder of its own needs the libraries beside that folder.
        let libraries = real
            .parent()
            .filter(|it| !is_readable && it.ends_with("bin"));
        let libraries = libraries
            .map(|it| it.with_file_name("lib"))
            .filter(|it| it.is_dir());
        lacking.extend(libraries.as_deref());
        let lacking = Vec::from_iter(lacking.iter().map(|it| format!("`{}`", with_tilde(it))));
        (!lacking.is_empty()).then(|| {
            format!(
                "the program `{program}` is outside the sandbox; add {} to `sandbox.fs.read`",
                lacking.join(" and ")
            )
        })
    }
}

fn is_executable(path: &Path) -> bool {
    let metadata = path.metadata();
    metadata.is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// Spells a path as a manifest can on any machine.
pub(crate) fn with_tilde(path: &Path) -> String {
    let home = std::env::home_dir().map(|it| disk::resolve(&it));
    let home = home.filter(|it| it.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => format!("~/{}", rest.display()),
        None => path.display().to_string(),
    }
}

pub(crate) fn is_within<'a>(path: &Path, folders: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    folders.into_iter().any(|folder| path.starts_with(folder))
}

fn callers_path(env: &Environment) -> impl Iterator<Item = PathBuf> {
    let path = env.variables().get("PATH");
    let folders = path.into_iter().flat_map(std::env::split_paths);
    folders.filter(|folder| folder.is_absolute())
}

/// Returns the root, unless it is `/`, holds the user's home folder or lies in `$MCP_CLI_HOME`.
pub(crate) fn project_of(tool: &Tool) -> Option<&PathBuf> {
    let (root, home) = (&tool.layout.root, &tool.layout.home);
    let holds_home = std::env::home_dir().is_some_and(|it| disk::resolve(&it).starts_with(root));
    (!holds_home && root.parent().is_some() && !root.starts_with(home)).then_some(root)
}
