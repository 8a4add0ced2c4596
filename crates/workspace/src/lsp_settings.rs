//! Lays `[lsp]` of `config.toml` over the built-in servers.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use config::sections::lsp::{Lsp, Server};
use lsp::{Setup, Spec, Timing, Toolchain};
use serde_json::{Map, Value};

use crate::{Error, Kind, Result};

pub(crate) fn setup(
    settings: &Lsp,
    cache: &Path,
    trusted: bool,
    search_path: OsString,
) -> Result<Setup> {
    let mut specs = Spec::built_in(cache);
    for (name, server) in &settings.servers {
        let built_in = specs
            .iter()
            .position(|spec| spec.name == *name)
            .map(|at| specs.remove(at));
        if server.enabled != Some(false) {
            specs.insert(0, configured(name, server, built_in)?);
        }
    }
    specs.retain(|_| settings.enabled);
    let timing = Timing {
        loading: settings.loading_wait.0,
        answer: settings.wait.0,
        refactor: settings.rename_wait.0,
        hung: settings.hang_timeout.0,
        idle: Some(settings.idle_timeout.0)
            .filter(|idle| !idle.is_zero())
            .unwrap_or(Duration::MAX),
    };
    Ok(Setup {
        specs,
        timing,
        trusted,
        search_path,
    })
}

fn configured(name: &str, server: &Server, built_in: Option<Spec>) -> Result<Spec> {
    let own = Spec::new(name, &server.command, &server.extensions);
    let mut spec = built_in.unwrap_or_else(|| own.clone());
    if !own.command.is_empty() {
        (spec.command, spec.install_hint) =
            (own.command, "check its `command` in config.toml".to_owned());
        // The user's own program serves every project.
        if spec.toolchain == Toolchain::NativeTypeScript {
            spec.toolchain = Toolchain::None;
        }
    }
    if !own.languages.is_empty() {
        spec.languages = own.languages;
    }
    if spec.command.is_empty() || spec.languages.is_empty() {
        return Err(Error::new(
            Kind::BadConfig,
            format!("config.toml: [lsp.servers.{name}] needs `command` and `extensions`"),
        ));
    }
    if let Some(id) = &server.language_id {
        spec.languages
            .iter_mut()
            .for_each(|(_, language)| language.clone_from(id));
    }
    spec.writes_project = server.writes_project.unwrap_or(spec.writes_project);
    merge(&mut spec.options, &server.options);
    merge(&mut spec.settings, &server.settings);
    Ok(spec)
}

fn merge(base: &mut Value, changes: &Map<String, Value>) {
    for (key, change) in changes {
        if !base.is_object() {
            *base = Map::new().into();
        }
        match change {
            Value::Object(nested) if base[key].is_object() => merge(&mut base[key], nested),
            other => base[key] = other.clone(),
        }
    }
}
