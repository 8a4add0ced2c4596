//! The Landlock rules of one command.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use rustix::fs::{Mode, OFlags, open};

use crate::Level;
use crate::error::Context;
use crate::plan::{Access, Plan};
use crate::wire::{LauncherKind, StepResult};

// These are the Landlock versions that introduced each control.
pub(super) const REFER: u32 = 2;
pub(super) const TRUNCATE: u32 = 3;
pub(super) const TCP: u32 = 4;
pub(super) const SCOPES: u32 = 6;
pub(super) const SOCKETS: u32 = 9;

const TARGET: ABI = ABI::V9;
const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];
/// These devices are granted only where `/dev/pts` is the command's own.
const TERMINALS: &[&str] = &["/dev/ptmx", "/dev/pts", "/dev/tty"];

pub(super) fn build(kind: LauncherKind, plan: &Plan) -> Result<RulesetCreated, RulesetError> {
    let (read, all) = (AccessFs::from_read(TARGET), AccessFs::from_all(TARGET));
    let has_mounts = kind.level == Level::Full;
    let is_hidden = |access| matches!(access, Access::Hide | Access::Scratch);
    let hidden = plan.rules.iter().filter(|rule| is_hidden(rule.access));
    let mut ruleset = Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(TARGET))?;
    // The guard binds and connects in the command's place, so a call that gets past it must fail.
    if kind.guards_sockets {
        ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?;
    }
    let mut builder = RulesetBuilder {
        ruleset: ruleset.create()?,
        // With mounts, what is hidden is not there to be granted.
        excluded: hidden.filter(|_| !has_mounts).map(|r| r.path()).collect(),
    };
    for rule in &plan.rules {
        match rule.access {
            Access::Read => builder.add(rule.path(), read)?,
            Access::Write | Access::Private => builder.add(rule.path(), all)?,
            Access::Scratch if has_mounts => builder.add(rule.path(), all)?,
            _ => {}
        }
    }
    let terminals = TERMINALS.iter().filter(|_| has_mounts && plan.terminals);
    for device in DEVICES.iter().chain(terminals) {
        builder.add(Path::new(device), AccessFs::from_file(TARGET))?;
    }
    Ok(builder.ruleset)
}

pub(super) fn enforce(ruleset: &RulesetCreated) -> StepResult {
    let ruleset = ruleset.try_clone().during("enter Landlock")?;
    match ruleset.restrict_self().during("enter Landlock")?.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel does not enforce Landlock".into()),
        _ => Ok(()),
    }
}

struct RulesetBuilder<'a> {
    ruleset: RulesetCreated,
    excluded: Vec<&'a Path>,
}

impl RulesetBuilder<'_> {
    /// Grants `path`. To leave out something beneath it, grants all its other entries instead.
    fn add(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), RulesetError> {
        let beneath = |excluded: &&Path| *excluded != path && excluded.starts_with(path);
        if !self.excluded.iter().any(beneath) {
            return self.add_whole(path, rights);
        }
        self.add_whole(path, AccessFs::ReadDir.into())?;
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let entry = entry.path();
            if !self.excluded.contains(&entry.as_path()) && !entry.is_symlink() {
                self.add(&entry, rights)?;
            }
        }
        Ok(())
    }

    fn add_whole(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), RulesetError> {
        if let Some(fd) = locate(path) {
            (&mut self.ruleset).add_rule(PathBeneath::new(fd, rights))?;
        }
        Ok(())
    }
}

fn locate(path: &Path) -> Option<OwnedFd> {
    let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
    open(path, flags, Mode::empty()).ok()
}
