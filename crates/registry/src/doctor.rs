//! Checks the manifests, their programs and their secrets, without running anything.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use policy::Environment;

use crate::catalog::Catalog;
use crate::grants::{below_project, expand_home};
use crate::layout::Layout;
use crate::manifest::Variable;
use crate::readable::Readable;
use crate::secrets::{Secrets, describe_unset};
use crate::tool::Tool;
use crate::{disk, shell};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Ok,
    Warn,
    Fail,
}

#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    pub subject: String,
    pub detail: String,
}

/// `env` is the environment that calls would come from.
pub fn check(layout: &Layout, env: &Environment) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |verdict, subject: &str, detail: String| {
        findings.push(Finding {
            verdict,
            subject: subject.to_owned(),
            detail,
        });
    };
    let secrets = Secrets::load(layout);
    let (verdict, detail) = match &secrets {
        Ok(secrets) => check_secrets_file(layout, secrets),
        Err(error) => (Verdict::Fail, error.to_string()),
    };
    report(verdict, "secrets", detail);

    let catalog = Catalog::load(layout);
    if catalog.tools.is_empty() && catalog.errors.is_empty() {
        let detail = format!("no manifests in {}", layout.user_tools().display());
        report(Verdict::Ok, "tools", detail);
    }
    for error in &catalog.errors {
        // Leaving a project untrusted is the user's choice, so it is only a warning.
        let is_users = error.path.starts_with(layout.user_tools());
        let verdict = match is_users || layout.trust_file.exists() {
            true => Verdict::Fail,
            false => Verdict::Warn,
        };
        report(verdict, &format!("tool {}", error.tool), error.to_string());
    }
    for tool in &catalog.tools {
        let (subject, manifest) = (format!("tool {}", tool.name), &tool.manifest);
        let mut failures = missing_programs(tool, env);
        let mut warnings = manifest.warnings.clone();
        warnings.extend(path_warnings(tool));
        warnings.extend(undeclared_variables(tool));
        if let Ok(secrets) = &secrets {
            let is_unset = |it: &&Variable| {
                it.default.is_none()
                    && secrets
                        .value(tool, it, env.variables())
                        .is_none_or(str::is_empty)
            };
            let (required, optional): (Vec<_>, Vec<_>) = manifest
                .env
                .iter()
                .filter(is_unset)
                .partition(|it| it.required);
            failures.extend(required.iter().map(|it| describe_unset(tool, &it.name)));
            if !optional.is_empty() {
                warnings.push(format!(
                    "no value is set for the optional {}; add `{}.KEY=VALUE` to {}, or give a `default`",
                    Vec::from_iter(optional.iter().map(|it| &*it.name)).join(", "),
                    tool.name,
                    layout.secrets_file().display()
                ));
            }
        }
        if failures.is_empty() && warnings.is_empty() {
            let count = manifest.visible().count();
            let detail = format!("the manifest loads, with {count} visible endpoint(s)");
            report(Verdict::Ok, &subject, detail);
        }
        for (verdict, details) in [
            (Verdict::Warn, warnings),
            (Verdict::Fail, Vec::from_iter(failures)),
        ] {
            details
                .into_iter()
                .for_each(|it| report(verdict, &subject, it));
        }
    }
    findings
}

fn check_secrets_file(layout: &Layout, secrets: &Secrets) -> (Verdict, String) {
    let path = layout.secrets_file();
    let shown = path.display();
    let Ok(metadata) = fs::metadata(&path) else {
        return (Verdict::Ok, "none are stored".into());
    };
    if metadata.permissions().mode() & 0o077 != 0 {
        let detail = format!("other users can open {shown}; run `chmod 600` on it");
        (Verdict::Fail, detail)
    } else if let Some(line) = secrets.malformed_lines().next() {
        let detail = format!("{shown}:{line} is not KEY=value, so it is ignored");
        (Verdict::Warn, detail)
    } else {
        (Verdict::Ok, format!("{shown} is private"))
    }
}

/// Says which of the programs that the tool names it could not run.
fn missing_programs(tool: &Tool, env: &Environment) -> BTreeSet<String> {
    let (manifest, readable) = (&tool.manifest, Readable::by_handler(tool, env));
    let mut problems = BTreeSet::new();
    for endpoint in &manifest.endpoints {
        let needs = shell::needs(endpoint.handler.as_deref().unwrap_or_default());
        for program in needs.programs {
            problems.extend(match program {
                "livefolders" if manifest.mcp.is_some() => None,
                "livefolders" => {
                    Some("a handler runs `livefolders`, which needs an `mcp` block".into())
                }
                _ => check_program(tool, &readable, program, env),
            });
        }
        problems.extend(
            needs
                .scripts
                .into_iter()
                .filter_map(|it| missing_script(tool, it)),
        );
        let stages = endpoint.pipe.iter().flatten();
        let has_no_handler = |name: &&String| {
            manifest
                .endpoint(name)
                .is_some_and(|it| it.handler.is_none())
        };
        for stage in stages.filter(has_no_handler) {
            problems.extend(check_program(tool, &readable, &format!("./{stage}"), env));
        }
    }
    if let Some(server) = &manifest.mcp {
        let readable = Readable::by_server(tool, &server.command, env);
        problems.extend(check_program(tool, &readable, &server.command, env));
        let is_script = |it: &&String| {
            [".py", ".js", ".mjs", ".sh"]
                .iter()
                .any(|end| it.ends_with(end))
                && !it.contains('$')
        };
        let is_interpreter = shell::INTERPRETERS
            .iter()
            .any(|it| Path::new(&server.command).ends_with(it));
        let script = server
            .args
            .first()
            .filter(|it| is_interpreter && is_script(it));
        problems.extend(script.and_then(|it| missing_script(tool, it)));
    }
    problems
}

/// Checks a program, and the interpreter of one that the tool ships.
fn check_program(
    tool: &Tool,
    readable: &Readable,
    program: &str,
    env: &Environment,
) -> Option<String> {
    readable.program_problem(tool, program, env).or_else(|| {
        let shipped = Some(program).filter(|it| it.contains('/') && !it.starts_with('/'))?;
        let (file, mut line) = (fs::File::open(tool.dir.join(shipped)).ok()?, String::new());
        BufReader::new(file.take(256)).read_line(&mut line).ok()?;
        if line.starts_with("#!") && line.ends_with("\r\n") {
            return Some(format!(
                "`{program}` has Windows line ends; save it with LF"
            ));
        }
        let mut words = line.strip_prefix("#!")?.split_whitespace();
        let interpreter =
            words.find(|it| !it.ends_with("/env") && !it.starts_with('-') && !it.contains('='))?;
        readable.program_problem(tool, interpreter, env)
    })
}

fn missing_script(tool: &Tool, script: &str) -> Option<String> {
    let path = tool.dir.join(script);
    // Node adds the extension itself.
    let exists = path.exists() || path.with_extension("js").exists();
    (!exists).then(|| format!("the script {} does not exist", path.display()))
}

/// Handlers get no variable of the caller's that the manifest does not declare.
fn undeclared_variables(tool: &Tool) -> Option<String> {
    const SUPPLIED: [&str; 10] = [
        "INPUT", "PATH", "LANG", "HOME", "TMPDIR", "PWD", "OLDPWD", "PPID", "IFS", "OPTARG",
    ];
    let is_undeclared = |name: &&str| {
        name.starts_with(|it: char| it.is_ascii_uppercase())
            && !SUPPLIED.contains(name)
            && !name.starts_with("LIVEFOLDERS_")
            && !name.starts_with("MCP_CLI_")
            && !tool.manifest.env.iter().any(|it| it.name == *name)
    };
    let handlers = tool
        .manifest
        .endpoints
        .iter()
        .filter_map(|it| it.handler.as_deref());
    let read = handlers.flat_map(|it| shell::needs(it).variables);
    let names = BTreeSet::from_iter(read.filter(is_undeclared));
    (!names.is_empty()).then(|| {
        format!(
            "a handler reads ${}, which is unset unless it is declared under `env`",
            Vec::from_iter(names).join(", $")
        )
    })
}

/// Finds the declared paths that do not mean what they seem to.
fn path_warnings(tool: &Tool) -> Vec<String> {
    let (paths, mut warnings) = (&tool.manifest.sandbox.fs, Vec::new());
    let has_variable = |path: &Path| path.as_os_str().as_encoded_bytes().starts_with(b"$");
    for path in paths
        .read
        .iter()
        .chain(&paths.write)
        .filter(|it| below_project(it).is_none())
    {
        let real = disk::resolve(&tool.dir.join(expand_home(path)));
        let problem = if has_variable(path) {
            "is not expanded; start it with `/`, `~/` or `$MCP_CLI_ROOT/`"
        } else if real.starts_with(&tool.dir) && paths.write.contains(path) {
            "is in the tool's folder, which stays read-only; write under $MCP_CLI_STATE, or declare `$MCP_CLI_ROOT` for the project"
        } else if !real.exists() {
            "does not exist, so it grants nothing until you create it"
        } else {
            continue;
        };
        warnings.push(format!("`{}` {problem}", path.display()));
    }
    let state_files = tool
        .manifest
        .endpoints
        .iter()
        .filter_map(|it| it.state_file.as_deref());
    warnings.extend(state_files.filter(|it| has_variable(it)).map(|it| {
        format!(
            "the state file `{}` is not expanded, and so lies under $MCP_CLI_STATE",
            it.display()
        )
    }));
    warnings
}
