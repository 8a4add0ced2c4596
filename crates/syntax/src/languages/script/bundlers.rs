//! Reads the aliases of Vite, SvelteKit, Nuxt, Astro and webpack projects.
//!
//! Their settings are programs, which are never run. An alias counts if its target is written in
//! one of the usual ways, such as `path.resolve(__dirname, "src")`.

use std::collections::HashMap;
use std::rc::Rc;

use tree_sitter::Node;
use vfs::RelPath;

use crate::grammar::tree::text_of;
use crate::grammar::tree::{Deadline, parse, walk};
use crate::resolve::{Files, folders_above, join};

const TOOLS: [&str; 7] = [
    "svelte", "nuxt", "vite", "astro", "vitest", "webpack", "vue",
];
const ENDINGS: [&str; 6] = ["ts", "js", "mjs", "mts", "cjs", "cts"];
/// An expression is followed through at most this many calls and variables.
const MAX_STEPS: usize = 16;

/// What the settings files of one folder say.
#[derive(Default)]
pub struct Bundler {
    pub folder: RelPath,
    /// The folder that holds a Nuxt project's pages and components.
    pub nuxt_sources: Option<RelPath>,
    is_svelte: bool,
    is_configured: bool,
    /// Pairs each alias with its target, which starts at `folder`.
    aliases: Vec<(String, String)>,
}

impl Bundler {
    /// Reads the nearest settings above `file`.
    pub fn of(files: &Files, file: &RelPath) -> Rc<Self> {
        let mut all = folders_above(file).map(|it| files.memo(&it, || Self::read(files, &it)));
        all.find(|it| it.is_configured).unwrap_or_default()
    }

    fn read(files: &Files, folder: &RelPath) -> Self {
        let mut bundler = Self {
            folder: folder.clone(),
            ..Self::default()
        };
        for tool in TOOLS {
            let names = ENDINGS.map(|it| format!("{tool}.config.{it}"));
            let Some(text) = files
                .find_first(folder, &names)
                .and_then(|it| files.sources.text(&it))
            else {
                continue;
            };
            let settings = Settings::read(&text).unwrap_or_default();
            bundler.is_configured = true;
            bundler.aliases.extend(settings.aliases);
            let mut add = |alias: &str, target: &str| {
                bundler.aliases.push((alias.to_owned(), target.to_owned()))
            };
            if tool == "svelte" || text.contains("sveltekit(") {
                add("$lib", settings.library.as_deref().unwrap_or("src/lib"));
                bundler.is_svelte = true;
            } else if tool == "nuxt" {
                let has_app = |it: &&str| {
                    let path = format!("app/{it}");
                    files.find(folder, &path).is_some()
                        || join(folder, &path).is_some_and(|it| files.under(&it).next().is_some())
                };
                let default = if ["app.vue", "pages", "components", "layouts"]
                    .iter()
                    .any(has_app)
                {
                    "app"
                } else {
                    "."
                };
                let sources = settings.sources.as_deref().unwrap_or(default);
                for (alias, target) in [
                    ("~", sources),
                    ("@", sources),
                    ("~~", "."),
                    ("@@", "."),
                    ("#shared", "shared"),
                    ("#server", "server"),
                ] {
                    add(alias, target);
                }
                bundler.nuxt_sources = join(folder, sources);
            } else if tool == "vue" {
                add("@", "src");
            }
        }
        bundler
    }

    /// Returns the paths that `specifier` may mean, in order.
    pub fn expand(&self, specifier: &str) -> Vec<RelPath> {
        let expand = |(alias, target): &(String, String)| {
            let rest = specifier.strip_prefix(alias.trim_end_matches(['*', '$']))?;
            let is_whole = rest.is_empty() || rest.starts_with('/') || alias.ends_with(['/', '*']);
            join(
                &self.folder,
                &format!("./{}/{rest}", target.trim_end_matches('*')),
            )
            .filter(|_| is_whole)
        };
        self.aliases.iter().filter_map(expand).collect()
    }

    /// Returns the name of a module that the framework makes up, if `specifier` is one.
    pub fn virtual_module<'a>(&self, specifier: &'a str) -> Option<&'a str> {
        let first = specifier.trim_start_matches(['.', '/']).split('/').next()?;
        let is_virtual = match first {
            "$app" | "$env" | "$service-worker" | "$types" | "$types.js" => self.is_svelte,
            "#app" | "#imports" | "#components" | "#build" => self.nuxt_sources.is_some(),
            _ => false,
        };
        is_virtual.then_some(first)
    }
}

/// What one settings file says.
#[derive(Default)]
struct Settings {
    aliases: Vec<(String, String)>,
    /// Nuxt's `srcDir`.
    sources: Option<String>,
    /// SvelteKit's `files.lib`.
    library: Option<String>,
}

/// Evaluates the expressions of one settings file.
struct Program<'a> {
    text: &'a str,
    variables: HashMap<&'a str, Node<'a>>,
}

impl Settings {
    fn read(text: &str) -> Option<Self> {
        let language = || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into();
        let tree = parse(language, text.as_bytes(), &Deadline::start()).ok()?;
        let (mut program, mut entries) = (
            Program {
                text,
                variables: HashMap::new(),
            },
            Vec::new(),
        );
        walk(&tree, |node| {
            let field = |name| node.child_by_field_name(name);
            if let Some((key, value)) = field("key").or(field("name")).zip(field("value")) {
                let key = text_of(key, text).trim_matches(['"', '\'']);
                if node.kind() == "variable_declarator" {
                    program.variables.entry(key).or_insert(value);
                }
                entries.push((key, value));
            }
            true
        });
        let mut settings = Self::default();
        for (key, value) in entries {
            match key {
                "alias" => settings.aliases.extend(program.aliases(value)),
                "srcDir" => settings.sources = program.path(value, 0),
                "lib" => settings.library = program.path(value, 0),
                _ => {}
            }
        }
        Some(settings)
    }
}

impl<'a> Program<'a> {
    /// Reads `{ "@": target }` or `[{ find: "@", replacement: target }]`.
    fn aliases(&self, node: Node<'a>) -> Vec<(String, String)> {
        let node = self
            .variables
            .get(text_of(node, self.text))
            .copied()
            .unwrap_or(node);
        let alias = |item: Node<'a>| {
            let (name, target) = match item.kind() {
                "pair" => (
                    item.child_by_field_name("key")?,
                    item.child_by_field_name("value")?,
                ),
                _ => (
                    self.member(item, "find")?,
                    self.member(item, "replacement")?,
                ),
            };
            let written = text_of(name, self.text);
            let name = match written
                .strip_prefix("/^")
                .and_then(|it| it.strip_suffix('/'))
            {
                // A pattern counts if it is a plain prefix.
                Some(pattern) => pattern.trim_end_matches("(.*)").replace('\\', "") + "*",
                None => written.trim_matches(['"', '\'']).to_owned(),
            };
            Some((name, self.path(target, 0)?.replace("$1", "")))
        };
        children(node).into_iter().filter_map(alias).collect()
    }

    fn member(&self, object: Node<'a>, name: &str) -> Option<Node<'a>> {
        let is_named = |it: &Node| {
            it.child_by_field_name("key")
                .is_some_and(|key| text_of(key, self.text) == name)
        };
        children(object)
            .into_iter()
            .find(is_named)?
            .child_by_field_name("value")
    }

    /// Returns the path that an expression gives, from the folder of the settings.
    fn path(&self, node: Node<'a>, steps: usize) -> Option<String> {
        let inner = |node| self.path(node, steps + 1).filter(|it| it.len() < 4096);
        let field = |name| node.child_by_field_name(name);
        match (node.kind(), text_of(node, self.text)) {
            _ if steps > MAX_STEPS => None,
            (_, "__dirname" | "import.meta.dirname" | "process.cwd()") => Some(".".to_owned()),
            (_, "__filename" | "import.meta.url" | "import.meta.filename") => {
                Some("./_".to_owned())
            }
            ("string_fragment", text) => Some(text.to_owned()),
            ("identifier", name) => inner(*self.variables.get(name)?),
            (
                "string"
                | "template_string"
                | "template_substitution"
                | "parenthesized_expression"
                | "binary_expression",
                _,
            ) => children(node).into_iter().map(inner).collect(),
            ("member_expression", text) if text.ends_with(".pathname") => inner(field("object")?),
            ("new_expression", _) => inner(field("arguments")?.named_child(0)?),
            // `join`, `resolve`, `fileURLToPath` and the helpers that people write around those.
            ("call_expression", _) => {
                let parts: Option<Vec<_>> = children(field("arguments")?)
                    .into_iter()
                    .map(inner)
                    .collect();
                let is_parent = text_of(field("function")?, self.text).ends_with("dirname");
                Some(parts?.join("/") + if is_parent { "/.." } else { "" })
            }
            _ => None,
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|it| !it.is_extra())
        .collect()
}
