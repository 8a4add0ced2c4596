//! Checks the manifests and the secrets, without running anything.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::catalog::{Loader, Tool};
use crate::layout::Layout;
use crate::secrets::{Environment, Secrets};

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

    let catalog = Loader::new(layout.clone()).catalog();
    if catalog.tools.is_empty() && catalog.errors.is_empty() {
        report(
            Verdict::Ok,
            "tools",
            format!("no manifests in {}", layout.user_tools().display()),
        );
    }
    for error in &catalog.errors {
        // Leaving a project untrusted is a choice.
        let untrusted = !error.path.starts_with(layout.user_tools()) && !layout.trust_file.exists();
        report(
            if untrusted {
                Verdict::Warn
            } else {
                Verdict::Fail
            },
            &format!("tool {}", error.tool),
            error.to_string(),
        );
    }
    for tool in &catalog.tools {
        let subject = format!("tool {}", tool.name);
        report(
            Verdict::Ok,
            &subject,
            format!(
                "the manifest loads, with {} visible endpoint(s)",
                tool.manifest.visible().count()
            ),
        );
        for warning in tool
            .manifest
            .warnings
            .iter()
            .cloned()
            .chain(own_folder_writes(tool))
        {
            report(Verdict::Warn, &subject, warning);
        }
        let Ok(secrets) = &secrets else { continue };
        for variable in tool
            .manifest
            .env
            .iter()
            .filter(|variable| variable.required)
        {
            if secrets.value(tool, variable, env).is_none() {
                let (key, file) = (&variable.name, layout.secrets_file());
                let remedy = format!("add `{}.{key}=VALUE` to {}", tool.name, file.display());
                report(
                    Verdict::Fail,
                    &subject,
                    format!("the required secret {key} is not set; {remedy}"),
                );
            }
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
        (
            Verdict::Fail,
            format!("other users can open {shown}; run `chmod 600` on it"),
        )
    } else if let Some(line) = secrets.malformed_lines().next() {
        (
            Verdict::Warn,
            format!("{shown}:{line} is not KEY=value, so it is ignored"),
        )
    } else {
        (Verdict::Ok, format!("{shown} is private"))
    }
}

fn own_folder_writes(tool: &Tool) -> impl Iterator<Item = String> {
    let writes = tool
        .manifest
        .sandbox
        .fs
        .write
        .iter()
        .filter(|path| !path.starts_with("~"));
    writes
        .filter(|path| crate::disk::resolve(&tool.dir.join(path)).starts_with(&tool.dir))
        .map(|path| {
            format!(
                "`{}` is in the tool's folder, which stays read-only; write under $MCP_CLI_STATE",
                path.display()
            )
        })
}
