//! Each link between the pages of the manual leads to a file, and to a heading if it names one.

use std::path::Path;
use std::process::Command;

use mcp_cli_testkit::Output;

use crate::repository;

/// Yields the lines of a page that lie outside its code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("\n```").step_by(2).flat_map(str::lines)
}

/// Returns the anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings = prose(&text).filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase();
        title
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn no_link_is_broken() {
    let mut list = Command::new("git");
    list.args(["ls-files", "*.md", ":!**/tests/**"]);
    let pages = Output::of(list.current_dir(repository()), b"").ok();
    let (mut links, mut broken) = (0, Vec::new());
    for name in pages.lines() {
        let page = repository().join(name);
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = prose(&text).flat_map(|line| line.split("](").skip(1));
        for target in targets.filter_map(|it| Some(it.split_once(')')?.0)) {
            if target.contains("://") {
                continue;
            }
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = match file {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            links += 1;
            if !file.exists() || !anchor.is_empty() && !anchors(&file).contains(&anchor.into()) {
                broken.push(format!("{name}: {target}"));
            }
        }
    }
    assert!(links > 100 && broken.is_empty(), "{broken:#?}");
}
