//! Resolves Rust paths through each crate's module tree, which is built by following `mod` items
//! from the crate's root.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use vfs::RelPath;

use super::cargo::Package;
use crate::import::{Import, Role};
use crate::resolve::{Files, Resolved, folders_above, join};
use crate::symbol::{Kind, Symbol};

const BUILT_IN_CRATES: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// At most this many re-exports are followed, which also ends a loop of them.
const MAX_REEXPORTS: usize = 8;

type ModulePath = Vec<String>;

#[derive(Default)]
struct Crate {
    package: Rc<Package>,
    /// The root is only a file that no known crate's `mod` items lead to.
    is_orphan: bool,
    /// A module has several files where `cfg` chooses between them.
    files_of: HashMap<ModulePath, Vec<RelPath>>,
    module_of: HashMap<RelPath, ModulePath>,
    /// Maps the file, line and name of each `mod x;` to the file that it declares.
    declared: HashMap<(RelPath, usize, String), RelPath>,
}

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let home = Crate::containing(files, from);
    if let Role::Module { .. } = import.role {
        let key = (from.clone(), import.line, import.path.clone());
        return Resolved::file(home.declared.get(&key).cloned());
    }
    follow(files, &home, from, import, 0)
}

/// Returns the module that a path names and, if the name is re-exported, the files behind it.
fn follow(
    files: &Files,
    home: &Rc<Crate>,
    from: &RelPath,
    import: &Import,
    hops: usize,
) -> Resolved {
    let mut module = home.module_of.get(from).cloned().unwrap_or_default();
    module.extend(import.within.iter().cloned());
    let mut steps = import.path.split("::").peekable();
    let first = steps.peek().copied().unwrap_or_default();
    let mut target = home.clone();
    match first {
        "crate" if home.is_orphan => return Resolved::Unresolved,
        "crate" => module.clear(),
        "self" | "super" => {}
        _ if home.has_child(&module, first) => {}
        _ => match home.package.crates.get(first) {
            Some(Some(root)) => {
                target = Crate::at(files, root, false);
                module.clear();
                steps.next();
            }
            Some(None) => return Resolved::External(first.into()),
            None if BUILT_IN_CRATES.contains(&first) => return Resolved::External(first.into()),
            None if is_local_name(files, from, import, first) => return Resolved::NOTHING,
            // Before the 2018 edition, paths start at the crate's root.
            None if home.has_child(&[], first) && import.role == Role::Import => module.clear(),
            None => return Resolved::Unresolved,
        },
    }
    while let Some(&step) = steps.peek() {
        match step {
            "crate" | "self" => {}
            "super" if module.pop().is_none() => return Resolved::Unresolved,
            "super" => {}
            _ if target.has_child(&module, step) => module.push(step.to_owned()),
            _ => break,
        }
        steps.next();
    }
    let mut found = target.files_containing(&module);
    if let Some(item) = steps.next().filter(|_| hops < MAX_REEXPORTS) {
        let binds = |it: &&Import| it.within.is_empty() && it.member.as_deref() == Some(item);
        for file in found.clone() {
            if let Some(reexport) = files.imports(&file).iter().find(binds)
                && let Resolved::Files(behind) = follow(files, &target, &file, reexport, hops + 1)
            {
                found.extend(behind);
            }
        }
    }
    Resolved::Files(found)
}

impl Crate {
    fn containing(files: &Files, file: &RelPath) -> Rc<Self> {
        let package = Package::containing(files, file);
        let conventional = folders_above(file)
            .flat_map(|folder| ["lib.rs", "main.rs"].map(|name| files.find(&folder, name)));
        let itself = package.roots.iter().filter(|root| *root == file);
        let listed = itself.chain(&package.roots).cloned();
        listed
            .chain(conventional.flatten())
            .map(|root| Self::at(files, &root, false))
            .find(|candidate| candidate.module_of.contains_key(file))
            .unwrap_or_else(|| Self::at(files, file, true))
    }

    fn at(files: &Files, root: &RelPath, is_orphan: bool) -> Rc<Self> {
        files.memo(root, || Self::build(files, root, is_orphan))
    }

    fn build(files: &Files, root: &RelPath, is_orphan: bool) -> Self {
        let mut tree = Self {
            package: Package::containing(files, root),
            is_orphan,
            ..Self::default()
        };
        // Each entry holds a file, its module, and the folder of its submodules.
        let mut pending = vec![(root.clone(), ModulePath::new(), root.parent())];
        while let Some((file, module, folder)) = pending.pop() {
            let module_files = tree.files_of.entry(module.clone()).or_default();
            module_files.push(file.clone());
            if tree.module_of.contains_key(&file) {
                continue;
            }
            for import in files.imports(&file).iter() {
                let Some((child, child_folder)) = module_file(files, &file, &folder, import) else {
                    continue;
                };
                let mut path = module.clone();
                for inline in &import.within {
                    path.push(inline.clone());
                    let entry = tree.files_of.entry(path.clone());
                    entry.or_insert_with(|| vec![file.clone()]);
                }
                path.push(import.path.clone());
                let declaration = (file.clone(), import.line, import.path.clone());
                tree.declared.insert(declaration, child.clone());
                pending.push((child, path, child_folder));
            }
            tree.module_of.insert(file, module);
        }
        tree
    }

    fn has_child(&self, module: &[String], name: &str) -> bool {
        let child = [module, &[name.to_owned()]].concat();
        self.files_of.contains_key(&child)
    }

    /// Returns the files of `module` or, if it is inline, those of the module around it.
    fn files_containing(&self, module: &[String]) -> Vec<RelPath> {
        let mut enclosing = (0..=module.len()).rev().map(|depth| &module[..depth]);
        let files = enclosing.find_map(|module| self.files_of.get(module));
        files.cloned().unwrap_or_default()
    }
}

/// Returns the module of `file` in the crate at `root`. Only the files on the way there are parsed.
pub fn module_path(files: &Files, root: &RelPath, file: &RelPath) -> Option<ModulePath> {
    let mut pending = vec![(root.clone(), ModulePath::new(), root.parent())];
    let mut visited = HashSet::new();
    while let Some((parent, module, folder)) = pending.pop() {
        if parent == *file {
            return Some(module);
        }
        for import in files.imports(&parent).iter() {
            if let Some((child, below)) = module_file(files, &parent, &folder, import)
                && (child == *file || file.is_within(&below))
                && visited.insert(child.clone())
            {
                let names = module.iter().chain(&import.within).chain([&import.path]);
                pending.push((child, names.cloned().collect(), below));
            }
        }
    }
    None
}

/// If `import` is a `mod x;`, returns its file and the folder of that module's own submodules.
fn module_file(
    files: &Files,
    from: &RelPath,
    folder: &RelPath,
    import: &Import,
) -> Option<(RelPath, RelPath)> {
    let Role::Module { file } = &import.role else {
        return None;
    };
    let (folder, name) = (join(folder, &import.within.join("/"))?, &import.path);
    let file = match file {
        Some(path) if import.within.is_empty() => files.find(&from.parent(), path)?,
        Some(path) => files.find(&folder, path)?,
        None => {
            let paths = [format!("{name}.rs"), format!("{name}/mod.rs")];
            return files.find_first(&folder, &paths).zip(join(&folder, name));
        }
    };
    Some((file.clone(), file.parent()))
}

/// Returns whether a path starts at a type, at another import or at an inline module.
fn is_local_name(files: &Files, from: &RelPath, import: &Import, name: &str) -> bool {
    let binds = |it: &Import| it.path != import.path && it.member.as_deref() == Some(name);
    let is_module = |it: &Symbol| it.kind == Kind::Module && it.name == name;
    name.starts_with(char::is_uppercase)
        || files.imports(from).iter().any(binds)
        || import.role == Role::Import
            && files.sources.outline(from).symbols().iter().any(is_module)
}
