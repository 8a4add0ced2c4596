//! `mcp-cli trust`

use std::process::ExitCode;

use anstream::println;
use anyhow::Result;
use registry::printable;
use registry::trust::{self, TrustRequest};

use super::ask;
use crate::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Agree without being asked
    #[arg(long, short)]
    yes: bool,
    /// Withdraw the trust
    #[arg(long)]
    revoke: bool,
}

pub(super) fn run(project: &Project, args: Args) -> Result<ExitCode> {
    let (layout, root) = (project.tool_layout()?, project.endpoint()?.root);
    let root = root.display();
    if args.revoke {
        let change = if trust::revoke(&layout)? {
            "is no longer"
        } else {
            "was not"
        };
        println!("{root} {change} trusted.");
        return Ok(ExitCode::SUCCESS);
    }

    let request = TrustRequest::new(&layout);
    println!("Trusting {root} lets its git filters, language servers and tools run.");
    for (name, grants) in &request.tools {
        if grants.is_empty() {
            println!(
                "The tool {} asks for nothing beyond the sandbox.",
                printable(name)
            );
        } else {
            println!("The tool {} may also:", printable(name));
            ask::show_grants(grants);
        }
    }
    for error in &request.errors {
        eprintln!("warning: {}", printable(&error.to_string()));
    }
    if !args.yes && !request.is_granted() {
        ask::confirm("Trust it?", "nothing was changed")?;
    }
    request.accept()?;
    println!("Trusted. `mcp-cli trust --revoke` undoes this.");
    Ok(ExitCode::SUCCESS)
}
