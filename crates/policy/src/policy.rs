//! The value that goes with each request.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::git::GitPaths;
use crate::{
    BadPattern, DenyList, EditProtection, Environment, Grants, Rules, SandboxOptions, protected,
};

/// What one caller may do in one project. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Policy {
    project: Arc<ProjectPolicy>,
    deny: Arc<DenyList>,
    environment: Environment,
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
    /// These stay read-only, because other programs run what they say outside the sandbox.
    pub protected: Vec<PathBuf>,
    /// These cannot be read.
    pub hidden: Vec<PathBuf>,
}

impl Policy {
    /// `root` must have its links resolved.
    pub fn new(root: &Path, rules: Rules) -> Result<Self, BadPattern> {
        let deny = Arc::new(DenyList::new(root, &rules)?);
        Ok(Self {
            deny: deny.clone(),
            project: Arc::new(ProjectPolicy {
                root: root.to_owned(),
                rules,
                deny,
            }),
            environment: Environment::default(),
        })
    }

    /// Returns this policy for a caller that has these variables.
    pub fn with_environment(self, environment: Environment) -> Self {
        Self {
            environment,
            ..self
        }
    }

    /// Returns this policy for a caller that is also denied these patterns.
    pub fn also_denying(self, patterns: &[String]) -> Result<Self, BadPattern> {
        let deny = Arc::new(DenyList::narrowing(self.deny.clone(), patterns)?);
        Ok(Self { deny, ..self })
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

    /// Whether `real`, an absolute path without links, lies in the root or in a read root.
    pub fn may_read(&self, real: &Path) -> bool {
        let mut read_roots = self
            .rules()
            .read_roots
            .iter()
            .filter_map(|root| root.canonicalize().ok());
        real.starts_with(self.root()) || read_roots.any(|root| real.starts_with(root))
    }

    /// Works out which paths no edit may touch, from the links and git configuration on disk now.
    pub fn edit_protection(&self) -> EditProtection {
        EditProtection::new(
            self.root(),
            &self.environment,
            &GitPaths::of(self.root()).protected,
        )
    }

    /// Works out the limits on a process to which the user has `granted` these paths for writing.
    pub fn command_access(&self, granted: &[PathBuf]) -> CommandAccess {
        let git = GitPaths::of(self.root());
        let default_state_dir = std::env::home_dir().map(|home| home.join(".mcp-cli"));
        let hidden = self
            .rules()
            .state_dir
            .iter()
            .chain(&self.rules().grants.hide)
            .chain(&default_state_dir);
        CommandAccess {
            git_dir: git.common_dir,
            protected: protected::from_commands(
                self.root(),
                &self.environment,
                git.protected,
                granted,
            ),
            hidden: hidden.cloned().collect(),
        }
    }
}
