//! Turns a manifest's bytes into a checked [`Manifest`], or says where it is wrong.

use std::io::Read;
use std::path::{Component, Path};

use rustix::fs::OFlags;
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::Manifest;
use super::keys::{Document, Endpoint};
use crate::error::ManifestError;

pub const MAX_MANIFEST_BYTES: u64 = 1 << 20;

impl ManifestError {
    fn at<T>(item: &Spanned<T>, message: String) -> Self {
        Self {
            line: Some(item.referenced.line()),
            message,
        }
    }
}

impl From<serde_saphyr::Error> for ManifestError {
    fn from(error: serde_saphyr::Error) -> Self {
        let text = error
            .without_snippet()
            .render_with_formatter(&UserMessageFormatter);
        // The line number is cut from the message, because it has a field of its own.
        let message = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(message, _)| message);
        Self {
            line: error.location().map(|place| place.line()),
            message: message.to_owned(),
        }
    }
}

/// Reads a manifest without following a link. It stops one byte past the limit, so that `parse`
/// can refuse the file.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, ManifestError> {
    let name = path.file_name().unwrap_or_default();
    let mut bytes = Vec::with_capacity(4096);
    crate::disk::open_beneath(path.parent().unwrap_or(path), name.as_ref(), OFlags::RDONLY)
        .and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| ManifestError::new(format!("cannot read the manifest: {error}")))?;
    Ok(bytes)
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, ManifestError> {
        if bytes.len() as u64 > MAX_MANIFEST_BYTES {
            return Err(ManifestError::new(
                "the manifest is over 1 MiB; move long text into files beside it",
            ));
        }
        let text = vfs::text::decode(bytes).text;
        let mut warnings = Vec::new();
        let options = serde_saphyr::options! { strict_booleans: true };
        let document: Option<Document> =
            serde_saphyr::with_deserializer_from_str_with_options(&text, options, |yaml| {
                serde_ignored::deserialize(yaml, |key| warnings.extend(unknown_key(&key)))
            })
            .map_err(|error| with_hint(error.into(), &text))?;
        // An editor that is saving leaves the file empty for a moment.
        let document = document.ok_or_else(|| ManifestError {
            line: Some(1),
            message: "the manifest is empty; declare endpoints under `files`".into(),
        })?;

        let files = document.files.unwrap_or_default();
        for file in &files {
            check_endpoint(&file.value, &files).map_err(|error| {
                ManifestError::at(file, format!("endpoint `{}` {error}", file.value.name))
            })?;
        }
        let env = document.env.unwrap_or_default();
        if let Some(bad) = env.iter().find(|it| !is_variable_name(&it.value.name)) {
            let name = &bad.value.name;
            let message = format!("`{name}` cannot name a variable; use letters, digits and `_`");
            return Err(ManifestError::at(bad, message));
        }

        let mut sandbox = document.sandbox.unwrap_or_default();
        sandbox.network |= document.network;
        Ok(Self {
            name: document.name,
            description: document.description,
            version: document.version,
            endpoints: first_of_each_name(files, &mut warnings),
            env: env.into_iter().map(|variable| variable.value).collect(),
            sandbox,
            mcp: document.mcp,
            warnings,
        })
    }
}

/// Names the two commonest causes, which the parser's own words hide.
fn with_hint(mut error: ManifestError, text: &str) -> ManifestError {
    let line = error
        .line
        .and_then(|number| text.lines().nth((number as usize).checked_sub(1)?));
    if line.is_some_and(|line| line.contains('\u{a0}')) {
        error.message += "; this line holds a no-break space, so retype its spaces";
    } else if error.message.starts_with("mapping values are not allowed") {
        error.message += "; put quotes round a value that holds `: `";
    }
    error
}

fn unknown_key(key: &serde_ignored::Path) -> Option<String> {
    use serde_ignored::Path;
    fn spell(key: &Path) -> String {
        match key {
            Path::Root => String::new(),
            Path::Seq { parent, index } => format!("{}[{index}]", spell(parent)),
            // `Spanned` wraps each list item in a field of this name.
            Path::Map {
                parent: item @ Path::NewtypeStruct { .. },
                key,
            } if key == "value" => spell(item),
            Path::Map { parent, key } => format!("{}.{key}", spell(parent)),
            Path::Some { parent }
            | Path::NewtypeStruct { parent }
            | Path::NewtypeVariant { parent } => spell(parent),
        }
    }
    let key = spell(key);
    let key = key.trim_start_matches('.');
    let parsers_own = key.contains("__serde_saphyr");
    (!parsers_own).then(|| format!("unknown key `{key}` is ignored"))
}

fn is_variable_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    !name.is_empty() && name.bytes().all(is_allowed)
}

fn check_endpoint(endpoint: &Endpoint, all: &[Spanned<Endpoint>]) -> Result<(), String> {
    if endpoint.name.is_empty() {
        return Err("needs a name".into());
    }
    let handler = endpoint.handler.as_ref().filter(|it| !it.trim().is_empty());
    match (endpoint.kind.is_invokable(), handler, &endpoint.pipe) {
        (true, Some(_), Some(_)) => return Err("has both `handler` and `pipe`; keep one".into()),
        (true, None, None) => return Err("needs a `handler` or a `pipe`".into()),
        (false, Some(_), _) => {
            return Err(format!(
                "is {} and cannot have a `handler`; make it write_invoke or read_invoke",
                endpoint.kind.as_str()
            ));
        }
        (_, _, Some(stages)) if stages.is_empty() => return Err("has an empty `pipe`".into()),
        _ => {}
    }
    let declared = |stage: &&String| all.iter().any(|other| other.value.name == **stage);
    if let Some(stage) = endpoint.pipe.iter().flatten().find(|it| !declared(it)) {
        return Err(format!(
            "pipes through `{stage}`, which is not declared under `files`"
        ));
    }
    if let Some(path) = &endpoint.state_file
        && (path.file_name().is_none()
            || path.components().any(|part| part == Component::ParentDir))
    {
        return Err("needs a `state_file` that names a file, without `..`".into());
    }
    Ok(())
}

fn first_of_each_name(files: Vec<Spanned<Endpoint>>, warnings: &mut Vec<String>) -> Vec<Endpoint> {
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for file in files {
        let (line, endpoint) = (file.referenced.line(), file.value);
        let name = &endpoint.name;
        let mut warn =
            |problem: &str| warnings.push(format!("line {line}: endpoint `{name}` {problem}"));
        if endpoints.iter().any(|earlier| earlier.name == *name) {
            warn("is declared again; the first one counts");
            continue;
        }
        if endpoint.pipe.is_some() && (endpoint.input.is_some() || endpoint.state_file.is_some()) {
            warn(
                "is a pipe, so its own `input` and `state_file` are not applied; put them on a stage",
            );
        }
        if let Some(Err(error)) = endpoint.input.as_ref().and_then(|input| input.regex()) {
            warn(&format!("refuses all input: {error}"));
        }
        endpoints.push(endpoint);
    }
    endpoints
}
