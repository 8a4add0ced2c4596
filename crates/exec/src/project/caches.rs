//! Gives package managers and compilers caches that they can write.
//!
//! Invariant: no command writes the user's own caches, which would carry its work into other projects
//! and into unconfined builds. It gets an overlay of each, or else a folder of the project's own.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use policy::{Environment, Policy};

use crate::{Overlay, Profile, Sandbox};

/// Says when a cache without an overlay is replaced by an empty one.
#[derive(Clone, Copy, PartialEq)]
enum Replace {
    Always,
    /// It works read-only, so it is kept while nothing can be downloaded anyway.
    ToDownload,
    IfMissing,
}

/// Each row has the variable that moves a cache, the folder's name in ours, and its default place
/// under the home folder. A row comes after those whose folders hold it.
const CACHES: &[(&str, &str, &str, Replace)] = &[
    ("XDG_CACHE_HOME", "xdg", ".cache", Replace::IfMissing),
    (
        "BUN_INSTALL_CACHE_DIR",
        "bun",
        ".bun/install/cache",
        Replace::Always,
    ),
    ("CARGO_HOME", "cargo", ".cargo", Replace::ToDownload),
    ("CCACHE_DIR", "ccache", ".cache/ccache", Replace::Always),
    ("GOCACHE", "go-build", ".cache/go-build", Replace::Always),
    (
        "GOLANGCI_LINT_CACHE",
        "golangci-lint",
        ".cache/golangci-lint",
        Replace::Always,
    ),
    ("GOPATH", "go", "go", Replace::ToDownload),
    ("GOMODCACHE", "go-mod", "go/pkg/mod", Replace::ToDownload),
    ("GRADLE_USER_HOME", "gradle", ".gradle", Replace::Always),
    ("MAVEN_USER_HOME", "maven", ".m2", Replace::ToDownload),
    ("npm_config_cache", "npm", ".npm", Replace::Always),
    ("PIP_CACHE_DIR", "pip", ".cache/pip", Replace::Always),
    (
        PNPM_STORE,
        "pnpm",
        ".local/share/pnpm/store",
        Replace::Always,
    ),
    (
        "PRE_COMMIT_HOME",
        "pre-commit",
        ".cache/pre-commit",
        Replace::ToDownload,
    ),
    ("SCCACHE_DIR", "sccache", ".cache/sccache", Replace::Always),
    (
        "STATICCHECK_CACHE",
        "staticcheck",
        ".cache/staticcheck",
        Replace::Always,
    ),
    ("UV_CACHE_DIR", "uv", ".cache/uv", Replace::Always),
    (
        "YARN_GLOBAL_FOLDER",
        "yarn",
        ".yarn/berry",
        Replace::ToDownload,
    ),
    ("ZIG_GLOBAL_CACHE_DIR", "zig", ".cache/zig", Replace::Always),
];
const PNPM_STORE: &str = "npm_config_store_dir";

/// These variables move the default places that start with the second name to the third, in their folders.
const MOVED_BY: &[(&str, &str, &str)] = &[
    ("XDG_CACHE_HOME", ".cache", ""),
    ("GOPATH", "go", ""),
    ("PNPM_HOME", ".local/share/pnpm", ""),
    ("XDG_DATA_HOME", ".local/share", ""),
];

type Variables = Vec<(&'static str, OsString)>;

/// Adds overlays to `profile`, with their layers in `stores`. Returns the variables that lead the
/// other caches to folders in `own`.
pub(super) fn arrange(
    sandbox: &Sandbox,
    profile: &mut Profile,
    policy: &Policy,
    own: &Path,
    stores: &Path,
) -> Variables {
    let (environment, grants) = (policy.environment(), policy.grants());
    let can_download = grants.network || !grants.hosts.is_empty() || !grants.loopback.is_empty();
    // uv cannot link from another mount, and would warn each time.
    let mut variables = Variables::from_iter(
        environment
            .path("UV_LINK_MODE")
            .is_none()
            .then(|| ("UV_LINK_MODE", "copy".into())),
    );
    for &(variable, name, default, replace) in CACHES {
        let Some(users) = environment
            .path(variable)
            .or_else(|| default_place(environment, default))
        else {
            continue;
        };
        if variable == PNPM_STORE {
            // npm warns of this variable, and without it pnpm would make a store in the project.
            if !uses_pnpm(policy.root()) {
                continue;
            }
            // `node_modules` records the store's path, so the user's pnpm must find the same one.
            fs::create_dir_all(&users).ok();
            variables
                .extend([PNPM_STORE, "pnpm_config_store_dir"].map(|it| (it, users.clone().into())));
        }
        let real = users.canonicalize().ok().filter(|it| it.is_dir());
        if profile.can_write(real.as_ref().unwrap_or(&users)) {
            continue;
        }
        let is_safe = |folder: &PathBuf| {
            !environment
                .home()
                .is_some_and(|home| home.starts_with(folder))
        };
        let overlay = real.clone().filter(is_safe).map(|folder| Overlay {
            folder,
            store: stores.join(name),
            shows_original: true,
        });
        if let Some(overlay) = overlay.filter(|it| sandbox.mount(it)) {
            profile.overlays.push(overlay);
        } else if real.is_none()
            || replace == Replace::Always
            || replace == Replace::ToDownload && can_download
        {
            let own = own.join(name);
            variables.extend(read_through(variable, &users, &own, environment));
            variables.push((variable, own.into()));
        }
    }
    variables
}

fn default_place(environment: &Environment, in_home: &str) -> Option<PathBuf> {
    let moved = MOVED_BY.iter().find_map(|(variable, from, to)| {
        Some(
            environment
                .path(variable)?
                .join(to)
                .join(Path::new(in_home).strip_prefix(from).ok()?),
        )
    });
    moved.or_else(|| Some(environment.home()?.join(in_home)))
}

fn uses_pnpm(root: &Path) -> bool {
    let names_pnpm = || {
        fs::read(root.join("package.json"))
            .is_ok_and(|it| memchr::memmem::find(&it, b"\"pnpm").is_some())
    };
    ["pnpm-lock.yaml", "pnpm-workspace.yaml"]
        .iter()
        .any(|it| root.join(it).exists())
        || names_pnpm()
}

/// Has a tool whose cache moves to `own` still use the downloads and settings in `users`, where it can.
fn read_through(variable: &str, users: &Path, own: &Path, environment: &Environment) -> Variables {
    let current = |name: &str, default: &str| {
        environment
            .variables()
            .get(name)
            .map_or(default, |it| it)
            .to_owned()
    };
    match variable {
        "CARGO_HOME" => link_settings(users, own, &["config", "config.toml", "credentials.toml"]),
        "GRADLE_USER_HOME" => {
            link_settings(users, own, &["gradle.properties", "init.d", "init.gradle"])
        }
        _ => {}
    }
    let (own, downloads) = (own.display(), users.display());
    match variable {
        "MAVEN_USER_HOME" => {
            let options = format!(
                "-Dmaven.repo.local={own}/repository -Dmaven.repo.local.tail={downloads}/repository {}",
                current("MAVEN_OPTS", "")
            );
            vec![("MAVEN_OPTS", options.trim_end().into())]
        }
        "GOMODCACHE" if users.exists() => {
            vec![(
                "GOPROXY",
                format!(
                    "file://{downloads}/cache/download,{}",
                    current("GOPROXY", "https://proxy.golang.org,direct")
                )
                .into(),
            )]
        }
        "GRADLE_USER_HOME" if users.join("caches").exists() => {
            vec![("GRADLE_RO_DEP_CACHE", users.join("caches").into())]
        }
        PNPM_STORE => vec![("pnpm_config_store_dir", own.to_string().into())],
        _ => Vec::new(),
    }
}

fn link_settings(users: &Path, own: &Path, names: &[&str]) {
    // Commands can write beside `own`, so it may be a link that one has put there.
    if users.exists() && fs::create_dir_all(own).is_ok() && !own.is_symlink() {
        names
            .iter()
            .filter(|name| users.join(name).exists())
            .for_each(|name| _ = symlink(users.join(name), own.join(name)));
    }
}
