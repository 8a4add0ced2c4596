//! Gets the expected symbols from other parsers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use proc_macro2::TokenTree;
use quote::ToTokens;
use serde_json::Value;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

#[derive(Debug)]
pub struct Expected {
    pub name: String,
    pub first: usize,
    pub last: usize,
}

pub type Corpus = BTreeMap<PathBuf, Vec<Expected>>;

fn stdout_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn from_table(table: &str) -> Result<Corpus> {
    let mut corpus = Corpus::new();
    for row in table.lines() {
        let [path, name, first, last] = row.split('\t').collect::<Vec<_>>()[..] else {
            continue;
        };
        let (first, last) = (first.parse()?, last.parse().unwrap_or(0));
        corpus.entry(path.into()).or_default().push(Expected {
            name: name.into(),
            first,
            last,
        });
    }
    Ok(corpus)
}

pub fn python_standard_library() -> Result<Corpus> {
    from_table(&stdout_of(
        Command::new("python3").args(["-c", include_str!("python_symbols.py")]),
    )?)
}

/// `first` is the line of the name, which is all that ctags gives.
pub fn kernel_functions(kernel: &Path) -> Result<Corpus> {
    let mut ctags = Command::new("ctags");
    ctags.args([
        "-R",
        "-x",
        "--sort=no",
        "--languages=C",
        "--map-C=+.h",
        "--kinds-C=f",
    ]);
    ctags
        .arg("--_xformat=%F\t%N\t%n\t%e")
        .args(["mm", "fs", "net"].map(|it| kernel.join(it)));
    from_table(&stdout_of(&mut ctags)?)
}

/// Reads the `src` folder of each package that this workspace depends on.
pub fn rust_dependencies() -> Result<Corpus> {
    let mut cargo = Command::new("cargo");
    cargo.args([
        "metadata",
        "--format-version=1",
        "--filter-platform=host-tuple",
    ]);
    let metadata: Value =
        serde_json::from_str(&stdout_of(cargo.current_dir(env!("CARGO_MANIFEST_DIR")))?)?;
    let packages = metadata["packages"]
        .as_array()
        .context("cargo listed no packages")?;
    let mut pending: Vec<PathBuf> = packages
        .iter()
        .filter(|package| !package["source"].is_null())
        .filter_map(|package| {
            Some(Path::new(package["manifest_path"].as_str()?).with_file_name("src"))
        })
        .collect();
    let mut corpus = Corpus::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|it| it == "rs")
            && let Ok(file) = syn::parse_file(&fs::read_to_string(&path)?)
        {
            let mut items = Items::default();
            items.visit_file(&file);
            corpus.insert(path, items.0);
            proc_macro2::extra::invalidate_current_thread_spans();
        }
    }
    Ok(corpus)
}

#[derive(Default)]
struct Items(Vec<Expected>);

impl Items {
    /// An item starts at its first token that is not part of a doc comment.
    fn add(&mut self, name: &syn::Ident, item: &impl ToTokens) {
        let tokens: Vec<TokenTree> = item.to_token_stream().into_iter().collect();
        let is_comment = |pair: &&[TokenTree]| {
            pair[0].to_string() == "#" && pair[0].span().source_text().is_some_and(|it| it != "#")
        };
        let comments = tokens.chunks(2).take_while(is_comment).count();
        if let (Some(first), Some(last)) = (tokens.get(2 * comments), tokens.last()) {
            let (first, last) = (first.span().start().line, last.span().end().line);
            self.0.push(Expected {
                name: name.unraw().to_string(),
                first,
                last,
            });
        }
    }
}

macro_rules! visitors {
    ($($visit:ident($item:ident) $($field:ident).+;)*) => {$(
        fn $visit(&mut self, item: &'ast syn::$item) {
            self.add(&item.$($field).+, item);
            visit::$visit(self, item);
        }
    )*};
}

impl<'ast> Visit<'ast> for Items {
    visitors! {
        visit_item_fn(ItemFn) sig.ident;
        visit_impl_item_fn(ImplItemFn) sig.ident;
        visit_trait_item_fn(TraitItemFn) sig.ident;
        visit_foreign_item_fn(ForeignItemFn) sig.ident;
        visit_item_struct(ItemStruct) ident;
        visit_item_enum(ItemEnum) ident;
        visit_item_union(ItemUnion) ident;
        visit_item_trait(ItemTrait) ident;
        visit_item_type(ItemType) ident;
        visit_impl_item_type(ImplItemType) ident;
        visit_trait_item_type(TraitItemType) ident;
    }
}
