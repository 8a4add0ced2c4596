//! Rust: each crate's module tree, built from its root by following `mod`, and paths through it.

use std::collections::HashMap;
use std::rc::Rc;

use vfs::RelPath;

use super::Resolved;
use super::cargo::Package;
use super::files::{Files, folders_above, join};
use crate::imports::{Import, Role};

const BUILT_IN_CRATES: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// Also ends a loop of re-exports.
const MAX_REEXPORTS: usize = 8;

type ModulePath = Vec<String>;

struct Crate {
    package: Rc<Package>,
    /// False for a file that no `mod` leads to, which stands as its own root.
    is_known: bool,
    /// More than one file where `cfg` chooses between them.
    files_of: HashMap<ModulePath, Vec<RelPath>>,
    module_of: HashMap<RelPath, ModulePath>,
    /// The file of each `mod x;`, by the file and line that declare it.
    declared: HashMap<(RelPath, usize, String), RelPath>,
}

#[derive(Default)]
pub struct Crates {
    packages: HashMap<RelPath, Rc<Package>>,
    by_root: HashMap<RelPath, Rc<Crate>>,
}

impl Crates {
    pub fn resolve(&mut self, files: &Files, from: &RelPath, import: &Import) -> Resolved {
        let home = self.crate_of(files, from);
        if let Role::Module { .. } = import.role {
            let key = (from.clone(), import.line, import.path.clone());
            return Resolved::file(home.declared.get(&key).cloned());
        }
        self.follow(files, &home, from, import, 0)
    }

    /// The module that a path names, and the files behind it if the name is re-exported.
    fn follow(
        &mut self,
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
            "crate" if !home.is_known => return Resolved::Unresolved,
            "crate" => module.clear(),
            "self" | "super" => {}
            _ if home.has_child(&module, first) => {}
            _ => match home.package.crates.get(first) {
                Some(Some(root)) => {
                    target = self.crate_at(files, root, true);
                    module.clear();
                    steps.next();
                }
                Some(None) => return Resolved::External(first.to_owned()),
                None if BUILT_IN_CRATES.contains(&first) => {
                    return Resolved::External(first.into());
                }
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
        let mut found = target.files_holding(&module);
        if let Some(item) = steps.next().filter(|_| hops < MAX_REEXPORTS) {
            for file in found.clone() {
                found.extend(self.reexported(files, &target, &file, item, hops));
            }
        }
        Resolved::Files(found)
    }

    fn reexported(
        &mut self,
        files: &Files,
        home: &Rc<Crate>,
        file: &RelPath,
        item: &str,
        hops: usize,
    ) -> Vec<RelPath> {
        let imports = files.project.imports(file).unwrap_or_default();
        let binds = |it: &&Import| it.within.is_empty() && it.member.as_deref() == Some(item);
        match imports
            .0
            .iter()
            .find(binds)
            .map(|it| self.follow(files, home, file, it, hops + 1))
        {
            Some(Resolved::Files(found)) => found,
            _ => Vec::new(),
        }
    }

    fn package_of(&mut self, files: &Files, file: &RelPath) -> Rc<Package> {
        let folder = folders_above(file).find(|folder| files.find(folder, "Cargo.toml").is_some());
        let Some(folder) = folder else {
            return Rc::default();
        };
        self.packages
            .entry(folder)
            .or_insert_with_key(|it| Rc::new(Package::read(files, it)))
            .clone()
    }

    fn crate_of(&mut self, files: &Files, file: &RelPath) -> Rc<Crate> {
        let package = self.package_of(files, file);
        let customary = folders_above(file)
            .flat_map(|folder| ["lib.rs", "main.rs"].map(|name| files.find(&folder, name)));
        let itself = package.roots.iter().filter(|root| *root == file);
        let roots = itself
            .chain(&package.roots)
            .cloned()
            .chain(customary.flatten());
        roots
            .map(|root| self.crate_at(files, &root, true))
            .find(|candidate| candidate.module_of.contains_key(file))
            .unwrap_or_else(|| self.crate_at(files, file, false))
    }

    fn crate_at(&mut self, files: &Files, root: &RelPath, is_known: bool) -> Rc<Crate> {
        let package = self.package_of(files, root);
        let build = || Rc::new(Crate::build(files, root, package, is_known));
        self.by_root
            .entry(root.clone())
            .or_insert_with(build)
            .clone()
    }
}

impl Crate {
    fn build(files: &Files, root: &RelPath, package: Rc<Package>, is_known: bool) -> Self {
        let (files_of, module_of, declared) = Default::default();
        let mut tree = Self {
            package,
            is_known,
            files_of,
            module_of,
            declared,
        };
        // With each file, the folder where its submodules lie.
        let mut pending = vec![(root.clone(), ModulePath::new(), root.parent())];
        while let Some((file, module, folder)) = pending.pop() {
            tree.files_of
                .entry(module.clone())
                .or_default()
                .push(file.clone());
            if tree.module_of.contains_key(&file) {
                continue;
            }
            for import in &files.project.imports(&file).unwrap_or_default().0 {
                let Role::Module { file: named } = &import.role else {
                    continue;
                };
                let Some((child, child_folder)) = module_file(files, &file, &folder, import, named)
                else {
                    continue;
                };
                let mut path = module.clone();
                for inline in &import.within {
                    path.push(inline.clone());
                    tree.files_of
                        .entry(path.clone())
                        .or_insert_with(|| vec![file.clone()]);
                }
                path.push(import.path.clone());
                tree.declared.insert(
                    (file.clone(), import.line, import.path.clone()),
                    child.clone(),
                );
                pending.push((child, path, child_folder));
            }
            tree.module_of.insert(file, module);
        }
        tree
    }

    fn has_child(&self, module: &[String], name: &str) -> bool {
        self.files_of
            .contains_key(&[module, &[name.to_owned()]].concat())
    }

    /// The files of `module`, or of the module around it when it is written inline.
    fn files_holding(&self, module: &[String]) -> Vec<RelPath> {
        let mut enclosing = (0..=module.len()).rev().map(|depth| &module[..depth]);
        enclosing
            .find_map(|module| self.files_of.get(module))
            .cloned()
            .unwrap_or_default()
    }
}

/// The file of a `mod x;`, and the folder of that module's own submodules.
fn module_file(
    files: &Files,
    declaring: &RelPath,
    folder: &RelPath,
    import: &Import,
    path_attribute: &Option<String>,
) -> Option<(RelPath, RelPath)> {
    let folder = join(folder, &import.within.join("/"))?;
    if let Some(path) = path_attribute {
        let base = if import.within.is_empty() {
            declaring.parent()
        } else {
            folder
        };
        return files
            .find(&base, path)
            .map(|file| (file.clone(), file.parent()));
    }
    let name = &import.path;
    let forms = [format!("{name}.rs"), format!("{name}/mod.rs")];
    Some((
        forms.iter().find_map(|form| files.find(&folder, form))?,
        join(&folder, name)?,
    ))
}

/// Whether a path starts at a type, at an earlier import or at a module written inline.
fn is_local_name(files: &Files, from: &RelPath, import: &Import, name: &str) -> bool {
    let binds = |it: &Import| it.path != import.path && it.member.as_deref() == Some(name);
    let is_inline_module = || {
        files.project.outline(from).is_ok_and(|outline| {
            outline
                .symbols()
                .iter()
                .any(|it| it.kind == crate::Kind::Module && it.name == name)
        })
    };
    name.starts_with(char::is_uppercase)
        || files
            .project
            .imports(from)
            .is_ok_and(|all| all.0.iter().any(binds))
        || import.role == Role::Import && is_inline_module()
}
