//! The index may never change an answer.

use std::fs;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use mcp_cli_search::{Phase, Query, Search};
use vfs::{Cancel, Vfs};

const WORDS: [&str; 24] = [
    "alpha",
    "Beta",
    "GAMMA",
    "kelvin",
    "\u{212A}elvin",
    "maſs",
    "mass",
    "lock",
    "unlock",
    "mutex_lock",
    "été",
    "ÉTÉ",
    "αβγ",
    "Ω",
    "日本語",
    "😀",
    "x",
    "42",
    "0x1F",
    "a.b",
    "(",
    "[]",
    "{}",
    "*",
];

/// Returns mostly made-up words, so that the known ones are rare enough to rule blocks out.
fn text(rng: &mut Rng, lines: usize, line_end: &str) -> String {
    let mut text = String::new();
    for _ in 0..lines {
        for _ in 0..rng.usize(..6) {
            if rng.u8(..) < 10 {
                text += WORDS[rng.usize(..WORDS.len())];
            } else {
                text.extend((0..rng.usize(2..9)).map(|_| rng.lowercase()));
            }
            text += [" ", "_", "\t", ""][rng.usize(..4)];
        }
        text += line_end;
    }
    text.truncate(
        text.len()
            - if rng.bool() {
                line_end.len().min(text.len())
            } else {
                0
            },
    );
    text
}

fn file(rng: &mut Rng) -> Vec<u8> {
    let (lines, line_end) = (
        [0, 1, 5, 60, 900][rng.usize(..5)],
        ["\n", "\n", "\r\n"][rng.usize(..3)],
    );
    let text = text(rng, lines, line_end);
    match rng.u8(..12) {
        0 => format!("\u{FEFF}{text}").into_bytes(),
        1 => format!("\u{FEFF}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        2 => text
            .chars()
            .map(|c| u8::try_from(c).unwrap_or(b'?'))
            .collect(),
        3 => format!("{text}\0").into_bytes(),
        _ => text.into_bytes(),
    }
}

fn pattern(rng: &mut Rng, depth: usize, sample: &[char]) -> String {
    const ATOMS: [&str; 20] = [
        ".",
        r"\w",
        r"\s",
        r"\b",
        "^",
        "$",
        "[a-c]",
        "[kK_ ]",
        "[^a]",
        r"\d",
        r"\p{Greek}",
        r"\p{Han}",
        r"[^\x00-\x7F]",
        r"(?-u:\xE9)",
        r"\n",
        r"\r?\n",
        "",
        r"\A",
        "[éÉ]",
        r"\p{Emoji_Presentation}",
    ];
    let part = |rng: &mut Rng| pattern(rng, depth - 1, sample);
    match rng.u8(..if depth == 0 { 5 } else { 12 }) {
        0 | 1 => regex_syntax::escape(WORDS[rng.usize(..WORDS.len())]),
        2 | 3 => regex_syntax::escape(
            &sample[rng.usize(..sample.len() - 12)..][..rng.usize(1..12)]
                .iter()
                .collect::<String>(),
        ),
        4 => ATOMS[rng.usize(..ATOMS.len())].to_owned(),
        5..=7 => part(rng) + &part(rng),
        8 | 9 => format!("({}|{})", part(rng), part(rng)),
        10 => format!(
            "(?:{}){}",
            part(rng),
            ["?", "*", "+", "{2}", "{1,3}", "{2,}"][rng.usize(..6)]
        ),
        _ => format!("(?i:{})", part(rng)),
    }
}

/// Returns a piece of `sample`, with some characters replaced by syntax that still matches them.
fn blurred(rng: &mut Rng, sample: &[char]) -> String {
    let stretch = &sample[rng.usize(..sample.len() - 24)..][..rng.usize(3..24)];
    let blur = |c: &char| {
        let own = regex_syntax::escape(&c.to_string());
        match rng.u8(..24) {
            0 => "(?s:.)".to_owned(),
            1 => format!("[{own}qz]"),
            2 => format!("(?:{own}|other)"),
            3 => format!("{own}+"),
            4 => format!("{own}(?:no)?"),
            5 => format!("(?:{own}){{1,2}}j*"),
            _ => own,
        }
    };
    stretch.iter().map(blur).collect()
}

fn answer((search, vfs): &(Search, Vfs), query: &Query) -> Result<String, String> {
    let found = search
        .grep(vfs, query, &Cancel::new())
        .map_err(|error| error.to_string())?;
    let files: Vec<_> = found
        .files()
        .iter()
        .map(|file| (&file.path, file.count, found.lines(file, 3)))
        .collect();
    Ok(format!(
        "{} hits {files:?} {:?} {:?}",
        found.total(),
        found.skipped(),
        found.not_utf8()
    ))
}

fn open(root: &Path, start: impl FnOnce(Vfs) -> Search) -> (Search, Vfs) {
    let vfs = Vfs::open(root, Default::default()).unwrap();
    (start(vfs.clone()), vfs)
}

fn wait_until_indexed((search, _): &(Search, Vfs)) {
    for _ in 0..6000 {
        let status = search.status();
        if status.phase == Phase::Ready && status.pending_files <= 24 && status.segments > 0 {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the index never settled: {:?}", search.status());
}

fn populate(root: &Path, rng: &mut Rng) -> Vec<char> {
    for index in 0..60 {
        fs::write(root.join(format!("f{index}")), file(rng)).unwrap();
    }
    let sample = text(rng, 1500, "\n");
    fs::write(root.join("sample"), &sample).unwrap();
    sample.chars().collect()
}

#[test]
fn random_patterns_give_the_same_answer_with_and_without_the_index() {
    let (root, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(7));
    let sample = populate(root.path(), &mut rng);
    let (indexed, plain) = (
        open(root.path(), |vfs| Search::start(vfs, None)),
        open(root.path(), Search::unindexed),
    );
    wait_until_indexed(&indexed);
    let mut with_hits = 0;
    for round in 0..700 {
        let pattern = if round % 2 == 0 {
            pattern(&mut rng, 3, &sample)
        } else {
            blurred(&mut rng, &sample)
        };
        let [ignore_case, word, multiline] = [4, 8, 3].map(|odds| rng.u8(..odds) == 0);
        let query = Query {
            pattern,
            ignore_case,
            word,
            multiline,
            bypass_cache: true,
            ..Query::default()
        };
        let expected = answer(&plain, &query);
        assert_eq!(answer(&indexed, &query), expected, "{query:?}");
        with_hits += usize::from(expected.is_ok_and(|answer| !answer.starts_with("0 ")));
    }
    assert!(
        with_hits > 300,
        "only {with_hits} patterns matched anything"
    );
}

#[test]
fn answers_hold_through_changes_merges_restarts_and_the_cache() {
    let (root, store, mut rng) = (
        tempfile::tempdir().unwrap(),
        tempfile::tempdir().unwrap(),
        Rng::with_seed(11),
    );
    populate(root.path(), &mut rng);
    let start = || {
        open(root.path(), |vfs| {
            Search::start(vfs, Some(store.path().to_owned()))
        })
    };
    let mut indexed = start();
    for round in 0..24 {
        let is_restart = round % 6 == 5;
        if is_restart {
            indexed = open(root.path(), Search::unindexed);
        }
        for _ in 0..[1, 3, 40][round % 3] {
            let [path, other] = [(); 2].map(|()| root.path().join(format!("f{}", rng.usize(..70))));
            match rng.u8(..5) {
                0 => drop(fs::remove_file(path)),
                1 => drop(fs::rename(path, other)),
                _ => fs::write(path, file(&mut rng)).unwrap(),
            }
        }
        if is_restart {
            indexed = start();
        }
        if round % 2 == 0 {
            wait_until_indexed(&indexed);
        }
        let plain = open(root.path(), Search::unindexed);
        for (word, bypass_cache) in [
            ("mutex_lock", true),
            ("mutex_lock", false),
            ("été", false),
            ("GAMMA", true),
        ] {
            let query = Query {
                pattern: word.into(),
                bypass_cache,
                ..Query::default()
            };
            assert_eq!(
                answer(&indexed, &query),
                answer(&plain, &query),
                "round {round}: {query:?}"
            );
        }
    }
    assert!(
        indexed.0.status().segments <= 4,
        "small segments were not merged: {:?}",
        indexed.0.status()
    );
}

#[test]
fn a_damaged_segment_with_a_valid_checksum_cannot_panic() {
    let (root, store, mut rng) = (
        tempfile::tempdir().unwrap(),
        tempfile::tempdir().unwrap(),
        Rng::with_seed(3),
    );
    fs::write(
        root.path().join("a"),
        format!("the text é {}", text(&mut rng, 500, "\n")),
    )
    .unwrap();
    let search = open(root.path(), |vfs| {
        Search::start(vfs, Some(store.path().to_owned()))
    });
    wait_until_indexed(&search);
    let mut stored = fs::read_dir(&store).unwrap().map(|it| it.unwrap().path());
    let valid = fs::read(stored.find(|it| it.extension().unwrap() == "seg").unwrap()).unwrap();
    let opened = (0..2000).filter(|_| {
        let mut bytes = valid.clone();
        let region =
            [16..32, bytes.len() - 200..bytes.len(), 0..bytes.len()][rng.usize(..3)].clone();
        bytes[rng.usize(region)] = rng.u8(..);
        mcp_cli_search::exercise_segment(&bytes)
    });
    assert!(
        (500..2000).contains(&opened.count()),
        "some damage must get past the header, and some must not"
    );
}

#[test]
fn two_callers_share_one_index_and_each_keeps_its_own_denials() {
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str| std::fs::write(root.path().join(name), "needle\n").unwrap();
    ["a.txt", "a.pem", ".env"].into_iter().for_each(write);
    let engine = open(root.path(), |vfs| Search::start(vfs, None));
    wait_until_indexed(&engine);
    let (search, everyone) = &engine;
    let rules = policy::ClaudeRules::parse(
        policy::SettingsFile::named("/settings.json".into()),
        vec![everyone.root().into()],
        r#"{"permissions": {"deny": ["Read(*.pem)"]}}"#,
    );
    let restricted = everyone.with_policy(everyone.policy().clone().under_settings(&[rules]));
    let query = Query {
        pattern: "needle".into(),
        ..Query::default()
    };
    let hits = |vfs| {
        let found = search.grep(vfs, &query, &Cancel::new()).unwrap();
        let paths: Vec<_> = found.files().iter().map(|it| it.path.to_string()).collect();
        (paths.join(" "), found.skipped().denied)
    };
    let start = everyone.cursor();
    assert_eq!(hits(everyone), ("a.pem a.txt".into(), 1));
    assert_eq!(hits(&restricted), ("a.txt".into(), 2));

    ["b.pem", "b.txt"].into_iter().for_each(write);
    assert_eq!(hits(&restricted), ("a.txt b.txt".into(), 3));
    assert_eq!(hits(everyone), ("a.pem a.txt b.pem b.txt".into(), 1));
    let view = restricted.sync().unwrap();
    assert_eq!(view.files().count(), 2);
    assert_eq!(view.changes_since(start).changes.len(), 1);
    assert!(restricted.resolve("b.pem").is_err() && everyone.resolve("b.pem").is_ok());
    assert_eq!(everyone.watch_status().unwrap().full_walks, 1);
}

#[test]
fn a_search_during_the_first_walk_gives_the_same_answer() {
    let (root, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(5));
    for folder in 0..300 {
        let folder = root.path().join(format!("d{}/e{folder}", folder % 3));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("a"), text(&mut rng, 20, "\n")).unwrap();
        fs::write(
            folder.join(["b", ".env", "c\u{e9}"][rng.usize(..3)]),
            "mutex_lock\n",
        )
        .unwrap();
    }
    fs::write(root.path().join("d1/binary"), "mutex_lock\0").unwrap();
    let plain = open(root.path(), Search::unindexed);
    for path in [None, Some("d1"), Some("d2/e2/a")] {
        let query = Query {
            pattern: "mutex_lock".into(),
            path: path.map(|it| plain.1.resolve(it).unwrap()),
            ..Query::default()
        };
        let cold = open(root.path(), |vfs| Search::start(vfs, None));
        assert_eq!(answer(&cold, &query), answer(&plain, &query));
    }
}

#[test]
fn a_plain_text_finds_what_its_regex_does() {
    let (root, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(13));
    let sample = populate(root.path(), &mut rng);
    let engine = open(root.path(), Search::unindexed);
    for _ in 0..150 {
        let text = String::from_iter(&sample[rng.usize(..sample.len() - 5)..][..rng.usize(1..5)]);
        let regex = Query {
            pattern: format!("(?:{})", regex_syntax::escape(&text)),
            multiline: text.contains('\n') || rng.bool(),
            ..Query::default()
        };
        let fixed = Query {
            pattern: text,
            fixed: true,
            ..regex.clone()
        };
        assert_eq!(
            answer(&engine, &fixed),
            answer(&engine, &regex),
            "{fixed:?}"
        );
    }
}
