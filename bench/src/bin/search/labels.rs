//! Checks the outlines that `grep` takes from excerpts against those of whole files.

use std::path::PathBuf;

use fastrand::Rng;
use syntax::{Outline, Syntax};

const FILES: usize = 4000;
const LINES_PER_FILE: usize = 10;

pub fn report(files: &[PathBuf], rng: &mut Rng) {
    let is_c = |file: &&PathBuf| file.extension().is_some_and(|it| it == "c" || it == "h");
    let (syntax, mut counts) = (Syntax::new(None), [0; 3]);
    for file in rng.choose_multiple(files.iter().filter(is_c), FILES) {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        let (Ok(whole), total @ 1..) = (syntax.outline(file, &text), text.lines().count()) else {
            continue;
        };
        for line in (0..LINES_PER_FILE).map(|_| rng.usize(1..=total)) {
            let around = |outline: &Outline| {
                let symbols = outline.holders(line);
                Vec::from_iter(symbols.map(|it| {
                    (
                        outline.qualified_name(it),
                        it.kind,
                        it.start_line,
                        it.end_line,
                    )
                }))
            };
            let (part, whole) = (
                Syntax::outline_around(file, &syntax::Lines::new(&text), &[line])
                    .as_ref()
                    .map(around),
                around(&whole),
            );
            counts[part
                .as_ref()
                .map_or(0, |part| 1 + usize::from(*part != whole))] += 1;
            if let Some(part) = part.filter(|part| *part != whole) {
                eprintln!("{}:{line} is in {whole:?}, not {part:?}", file.display());
            }
        }
    }
    let [gave_up, same, other] = counts;
    println!(
        "\nOf {} lines of C, an excerpt gave the same symbols as the whole file for {same}, and others for {other}. {gave_up} needed the whole file.",
        gave_up + same + other
    );
}
