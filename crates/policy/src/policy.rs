//! The value that goes with each request.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrets::Masker;

use crate::git::GitPaths;
use crate::path_rules::PathRules;
use crate::{
    BadPattern, ClaudeRules, DenyList, EditProtection, Environment, FileId, Grants, Hidden, Rules,
    SandboxOptions, credentials, protected,
};

/// What one caller may do in one project. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Policy {
    project: Arc<ProjectPolicy>,
    deny: Arc<DenyList>,
    /// The paths that `Edit(…)` rules deny, if there are such rules.
    edit_deny: Option<Arc<DenyList>>,
    /// Every Claude Code settings file that binds this caller.
    settings: Arc<[ClaudeRules]>,
    environment: Environment,
    /// The further folders that the caller's client works in, which may be read.
    pub client_roots: Vec<PathBuf>,
    /// The source files outside the root in which a language server has found definitions.
    pub dependency_files: Arc<BTreeSet<PathBuf>>,
    /// Whether the caller and its processes must leave the project as it is.
    pub read_only: bool,
    /// The secret values that no answer may hold.
    pub masker: Masker,
    /// The paths that match [`Self::edit_deny_list`] now, which commands must not change.
    pub edit_denied_paths: Vec<PathBuf>,
    /// Where the project's commands keep their temporary files, once one has run.
    pub temp_folders: Option<Arc<TempFolders>>,
    /// The folders below the root from which the caller's agent may load settings.
    pub agent_folders: Vec<PathBuf>,
    /// The files that match [`Self::deny_list`] now, and that commands must not read.
    pub hidden_files: Vec<(PathBuf, FileId)>,
}

/// The tools may read both of these.
#[derive(Debug)]
pub struct TempFolders {
    /// Commands find this folder in `TMPDIR`.
    pub tmpdir: PathBuf,
    /// This folder holds what commands have written to their `/tmp`.
    pub private_tmp: PathBuf,
}

/// The part of a policy that every caller shares.
#[derive(Debug)]
struct ProjectPolicy {
    root: PathBuf,
    rules: Rules,
    deny: Arc<DenyList>,
}

/// The limits on a process that may write somewhere.
#[derive(Debug)]
pub struct CommandAccess {
    /// The repository's git directory, which may lie outside the root.
    pub git_dir: Option<PathBuf>,
    /// The git directory of the root's own worktree.
    pub own_git_dir: Option<PathBuf>,
    /// These stay read-only, because other programs run what they say outside the sandbox.
    pub protected: Vec<PathBuf>,
    pub hidden: Hidden,
}

impl Policy {
    /// `root` must have its links resolved.
    pub fn new(root: &Path, rules: Rules) -> Result<Self, BadPattern> {
        let deny = Arc::new(DenyList::new(root, &rules)?);
        let environment = Environment::default();
        Ok(Self {
            deny: deny.clone(),
            edit_deny: edit_deny_list(root, &rules.project_settings, &environment),
            settings: rules.project_settings.clone().into(),
            project: Arc::new(ProjectPolicy {
                root: root.to_owned(),
                rules,
                deny,
            }),
            environment,
            client_roots: Vec::new(),
            dependency_files: Arc::default(),
            read_only: false,
            masker: Masker::default(),
            edit_denied_paths: Vec::new(),
            temp_folders: None,
            agent_folders: Vec::new(),
            hidden_files: Vec::new(),
        })
    }

    /// Returns this policy for a caller that has these variables.
    pub fn with_environment(self, environment: Environment) -> Self {
        Self {
            environment,
            ..self
        }
    }

    /// Returns this policy for a caller that further settings files bind.
    pub fn under_settings(mut self, files: &[ClaudeRules]) -> Self {
        let read_rules = PathRules::new(files, "Read", &self.environment);
        if !read_rules.is_empty() {
            self.deny = Arc::new(DenyList::of_rules(
                self.root(),
                read_rules,
                Some(self.deny.clone()),
            ));
        }
        self.settings = self.settings.iter().chain(files).cloned().collect();
        self.edit_deny = edit_deny_list(self.root(), &self.settings, &self.environment);
        self
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    pub fn rules(&self) -> &Rules {
        &self.project.rules
    }

    /// Returns the user's grants, without those that a link in the project now leads out of the
    /// root. Such a link is the project's doing, not the user's.
    pub fn grants(&self) -> Grants {
        let mut grants = self.rules().grants.clone();
        grants.write.retain(|path| {
            // `mcp-cli allow` stores a real path, in both lists.
            if grants.read.contains(path) {
                return crate::follow_links("/".into(), path).as_ref() == Some(path);
            }
            let named_inside = path
                .strip_prefix(self.root())
                .is_ok_and(|rest| !rest.starts_with(".."));
            !(named_inside
                && path
                    .canonicalize()
                    .is_ok_and(|real| !real.starts_with(self.root())))
        });
        grants
    }

    pub fn sandbox(&self) -> SandboxOptions {
        self.rules().sandbox
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Returns all that this caller is denied.
    pub fn deny_list(&self) -> &Arc<DenyList> {
        &self.deny
    }

    /// Returns what every caller is denied, which the file set and the index leave out.
    pub fn shared_deny_list(&self) -> &Arc<DenyList> {
        &self.project.deny
    }

    /// Whether the user has run `mcp-cli trust` here, so that the project's own code may run.
    pub fn is_trusted(&self) -> bool {
        self.rules()
            .trust_file
            .as_ref()
            .is_some_and(|file| file.is_file())
    }

    /// Returns what this caller may read but not change, because of `Edit(…)` rules.
    pub fn edit_deny_list(&self) -> Option<&Arc<DenyList>> {
        self.edit_deny.as_ref()
    }

    pub fn has_command_rules(&self) -> bool {
        self.settings
            .iter()
            .any(|it| it.denied_patterns("Bash").next().is_some())
    }

    /// Cites the `Bash(…)` rule that denies a simple command, given as its words.
    pub fn rule_against_command(&self, words: &[String]) -> Option<String> {
        self.settings
            .iter()
            .find_map(|it| it.denying_command(words))
    }

    /// Cites the rule that denies one of our own tools to Claude Code.
    pub fn rule_against_tool(&self, tool: &str) -> Option<String> {
        self.settings.iter().find_map(|it| it.denying_tool(tool))
    }

    /// Whether `real`, an absolute path without links, lies in the root or in another readable folder.
    pub fn may_read(&self, real: &Path) -> bool {
        let others = self.rules().read_roots.iter().chain(&self.client_roots);
        let temp_folders = self
            .temp_folders
            .iter()
            .flat_map(|it| [&it.tmpdir, &it.private_tmp]);
        let is_hidden = || {
            let hidden = self.rules().grants.hide.iter();
            (hidden.filter_map(|it| it.canonicalize().ok())).any(|it| real.starts_with(it))
        };
        real.starts_with(self.root())
            || self.dependency_files.contains(real) && !is_hidden()
            || others
                .chain(temp_folders)
                .filter_map(|it| it.canonicalize().ok())
                .any(|it| real.starts_with(it))
            || self
                .rules()
                .grants
                .readable()
                .any(|it| real.starts_with(it))
    }

    /// Returns a test for the credentials outside the root, which no tool reads whatever is granted.
    pub fn is_credential(&self) -> impl Fn(&Path) -> bool + use<> {
        let mut places = credentials::places(self.root(), &self.environment);
        let entries = places
            .iter()
            .flat_map(|it| it.read_dir())
            .flatten()
            .flatten();
        let links =
            entries.filter(|it| it.path().is_symlink() && !credentials::is_public(&it.path()));
        places.extend(Vec::from_iter(
            links.filter_map(|it| it.path().canonicalize().ok()),
        ));
        move |real| places.iter().any(|place| real.starts_with(place))
    }

    /// Works out what no sandboxed process may read.
    pub fn hidden(&self) -> Hidden {
        Hidden::new(
            self.root(),
            self.rules(),
            &self.environment,
            &self.deny,
            &self.hidden_files,
        )
    }

    /// Returns the git directory that commands may write, which may lie outside the root.
    pub fn git_dir(&self) -> Option<PathBuf> {
        crate::git::repository_of(self.root()).map(|(_, common)| common)
    }

    /// Works out which paths no edit may touch, from the links and git configuration on disk now.
    pub fn edit_protection(&self) -> EditProtection {
        EditProtection::new(self.root(), &self.environment, self.edit_deny.clone())
    }

    /// Works out the limits on a process to which the user has `granted` these paths for writing.
    pub fn command_access(&self, granted: &[PathBuf]) -> CommandAccess {
        let (root, git) = (self.root(), GitPaths::of(self.root(), &self.environment));
        CommandAccess {
            git_dir: git.common_dir.clone(),
            own_git_dir: worktree::top(root)
                .and_then(worktree::GitDirs::of)
                .map(|it| it.own),
            protected: protected::from_commands(
                root,
                &self.agent_folders,
                &self.environment,
                git,
                &self.edit_denied_paths,
                granted,
            ),
            hidden: self.hidden(),
        }
    }
}

fn edit_deny_list(
    root: &Path,
    files: &[ClaudeRules],
    environment: &Environment,
) -> Option<Arc<DenyList>> {
    let rules = Some(PathRules::new(files, "Edit", environment)).filter(|it| !it.is_empty())?;
    Some(Arc::new(DenyList::of_rules(root, rules, None)))
}
