//! `mcp-cli stats`

use std::io::Write;
use std::process::ExitCode;

use protocol::methods::Empty;
use protocol::methods::daemon::{DaemonMemory, Metrics};

use crate::paint;
use crate::project::Project;

pub(crate) fn run(project: &Project) -> anyhow::Result<ExitCode> {
    let mut out = anstream::stdout();
    let endpoint = project.endpoint()?;
    let Some(metrics) = endpoint.ask_running::<Metrics>(&Empty {}).transpose()? else {
        writeln!(
            out,
            "No daemon serves {}, so there is nothing to count.",
            endpoint.root.display()
        )?;
        return Ok(ExitCode::SUCCESS);
    };
    let names = metrics.methods.keys().map(|name| name.chars().count());
    let width = names.fold(20, usize::max);
    let row = |[method, calls, errors, p50, p90, p99, hits, bytes]: [&str; 8]| {
        format!(
            "{method:<width$}{calls:>8}{errors:>8}{p50:>10}{p90:>10}{p99:>10}{hits:>12}  {bytes}"
        )
        .trim_end()
        .to_owned()
    };
    let heading = row([
        "method",
        "calls",
        "errors",
        "p50",
        "p90",
        "p99",
        "cache hits",
        "compacted bytes",
    ]);
    writeln!(out, "{}", paint::styled(paint::HEADING, &heading))?;
    for (name, method) in &metrics.methods {
        let compaction = match (
            method.bytes_before_compaction,
            method.bytes_after_compaction,
        ) {
            (0, _) => String::new(),
            (before, after) => format!("{before} → {after}"),
        };
        let [calls, errors, hits] =
            [method.calls, method.errors, method.cache_hits].map(|count| count.to_string());
        let [p50, p90, p99] = [method.p50_us, method.p90_us, method.p99_us].map(duration);
        writeln!(
            out,
            "{}",
            row([
                &registry::printable(name),
                &calls,
                &errors,
                &p50,
                &p90,
                &p99,
                &hits,
                &compaction
            ])
        )?;
    }
    writeln!(
        out,
        "Since the daemon started, {} s ago.",
        metrics.uptime_seconds
    )?;
    // A daemon of an earlier release does not know this method.
    if let Some(Ok(memory)) = endpoint.ask_running::<DaemonMemory>(&Empty {}) {
        let row = |name: &str, bytes: u64| format!("{name:<30}{:>8.1} MB", bytes as f64 / 1e6);
        let heading = row("memory", memory.resident_bytes);
        writeln!(out, "\n{}", paint::styled(paint::HEADING, &heading))?;
        for part in &memory.parts {
            writeln!(out, "{}", row(&part.name, part.bytes))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn duration(micros: u64) -> String {
    match micros {
        0..1000 => format!("{micros} µs"),
        1000..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.1} s", micros as f64 / 1e6),
    }
}
