//! Checks the manifests and the secrets, without running anything.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::catalog::Loader;
use crate::layout::Layout;
use crate::secrets::Secrets;
use crate::tool::Tool;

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
pub fn check(layout: &Layout, env: &policy::Environment) -> Vec<Finding> {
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
        let (name, manifest) = (&tool.name, &tool.manifest);
        let subject = format!("tool {name}");
        let count = manifest.visible().count();
        let detail = format!("the manifest loads, with {count} visible endpoint(s)");
        report(Verdict::Ok, &subject, detail);
        let warnings = manifest.warnings.iter().cloned();
        for warning in warnings.chain(own_folder_writes(tool)) {
            report(Verdict::Warn, &subject, warning);
        }
        let Ok(secrets) = &secrets else { continue };
        for variable in &manifest.env {
            if variable.required && secrets.value(tool, variable, env.variables()).is_none() {
                let (key, file) = (&variable.name, layout.secrets_file());
                let remedy = format!("add `{name}.{key}=VALUE` to {}", file.display());
                let detail = format!("the required secret {key} is not set; {remedy}");
                report(Verdict::Fail, &subject, detail);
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
        let detail = format!("other users can open {shown}; run `chmod 600` on it");
        (Verdict::Fail, detail)
    } else if let Some(line) = secrets.malformed_lines().next() {
        let detail = format!("{shown}:{line} is not KEY=value, so it is ignored");
        (Verdict::Warn, detail)
    } else {
        (Verdict::Ok, format!("{shown} is private"))
    }
}

fn own_folder_writes(tool: &Tool) -> impl Iterator<Item = String> {
    let writes = tool.manifest.sandbox.fs.write.iter();
    writes
        .filter(|path| !path.starts_with("~"))
        .filter(|path| crate::disk::resolve(&tool.dir.join(path)).starts_with(&tool.dir))
        .map(|path| {
            format!(
                "`{}` is in the tool's folder, which stays read-only; write under $MCP_CLI_STATE",
                path.display()
            )
        })
}
