//! Any damage to a real index segment, even under a right checksum, is refused or harmless.

#![no_main]

use std::sync::LazyLock;

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (root, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for name in ["a", "b", "c"] {
        let lines: String = (0..300)
            .map(|line| format!("the text é {name} {}\n", line * 7919))
            .collect();
        std::fs::write(root.path().join(name), lines).unwrap();
    }
    let vfs = vfs::Vfs::open(root.path(), Default::default()).unwrap();
    let search = search::Search::start(vfs, Some(store.path().to_owned()));
    while search.status().phase != search::Phase::Ready {
        std::thread::yield_now();
    }
    let mut stored = store.path().read_dir().unwrap().map(|it| it.unwrap().path());
    std::fs::read(stored.find(|it| it.extension().unwrap() == "seg").unwrap()).unwrap()
});

// Offsets wrap, so that small ones reach the header and negative ones the tables at the end.
libfuzzer_sys::fuzz_target!(|damage: (Vec<(i16, u8)>, u8)| {
    let mut bytes = SOUND.clone();
    for (offset, value) in damage.0 {
        let at = isize::from(offset).rem_euclid(bytes.len() as isize) as usize;
        bytes[at] = value;
    }
    bytes.truncate(bytes.len() - usize::from(damage.1));
    search::exercise_segment(&bytes);
});
