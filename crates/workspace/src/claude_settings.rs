//! Adds the Claude Code settings files that bind one caller to the project's policy.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use policy::{ClaudeRules, Policy, SettingsFile};
use protocol::methods::mcp::{CallContext, Client};

/// Each cached policy keeps a list of the files that it denies, so few are kept.
const MAX_CACHED: usize = 16;

/// Everything that a caller's policy is made from. The files are read afresh for each call.
#[derive(PartialEq)]
struct Inputs {
    project_policy: u64,
    home: Option<PathBuf>,
    bases: Vec<PathBuf>,
    files: Vec<(SettingsFile, Vec<u8>)>,
}

/// Equal inputs give the same policy, since a new deny list costs a pass over the file set.
#[derive(Default)]
pub(crate) struct ClaudeSettings(Mutex<VecDeque<(Inputs, Policy)>>);

impl ClaudeSettings {
    /// `launch` is where the client started, and `launch_here` is the same place in this worktree.
    pub fn apply(
        &self,
        policy: Policy,
        context: &CallContext,
        launch: &Path,
        launch_here: &Path,
    ) -> Policy {
        let (root, environment) = (policy.root(), policy.environment().clone());
        // The root's own files are part of the project's policy already.
        let mut named = if launch == root {
            Vec::new()
        } else {
            SettingsFile::of_project(launch)
        };
        if context.client == Some(Client::ClaudeCode) {
            named.extend(SettingsFile::of_user(&environment));
        }
        let (paths, texts): (Vec<_>, Vec<_>) =
            context.settings.iter().partition(|it| it.starts_with('/'));
        named.extend(
            paths
                .into_iter()
                .map(|path| SettingsFile::named(path.into())),
        );
        let read = named
            .into_iter()
            .filter_map(|file| vfs::read_small(&file.path).map(|bytes| (file, bytes)));
        let on_command_line = || SettingsFile {
            path: "the agent's command line".into(),
            slash_base: None,
        };
        let files: Vec<_> = read
            .chain(
                texts
                    .into_iter()
                    .map(|text| (on_command_line(), text.clone().into())),
            )
            .collect();
        if files.is_empty() {
            return policy;
        }
        let mut bases = vec![launch.to_owned(), launch_here.to_owned()];
        bases.dedup();
        let inputs = Inputs {
            project_policy: policy.shared_deny_list().serial(),
            home: environment.home(),
            bases,
            files,
        };

        let mut cache = self.0.lock();
        let known = cache
            .iter()
            .position(|(other, _)| *other == inputs)
            .and_then(|index| cache.remove(index));
        let entry = known.unwrap_or_else(|| {
            let parse = |(file, bytes): &(SettingsFile, Vec<u8>)| {
                ClaudeRules::parse(
                    file.clone(),
                    inputs.bases.clone(),
                    &vfs::text::decode(bytes).text,
                )
            };
            let policy = policy.under_settings(&Vec::from_iter(inputs.files.iter().map(parse)));
            (inputs, policy)
        });
        cache.truncate(MAX_CACHED - 1);
        cache
            .push_front_mut(entry)
            .1
            .clone()
            .with_environment(environment)
    }
}
