//! No target leads outside the root or to a denied file, and a printed path is read back as itself.

#![no_main]

use std::sync::LazyLock;

use workspace::{Target, parse_target as parse};
use vfs::{RelPath, Vfs};

static PROJECT: LazyLock<(tempfile::TempDir, Vfs)> = LazyLock::new(|| {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("src")).unwrap();
    for name in ["src/a.rs", "a#b", ".env"] {
        std::fs::write(root.path().join(name), "text\n").unwrap();
    }
    std::os::unix::fs::symlink("..", root.path().join("u")).unwrap();
    let vfs = Vfs::open(root.path(), Default::default()).unwrap();
    (root, vfs)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let vfs = &PROJECT.1;
    if let Ok(Target::Path { location, .. }) = parse(vfs, text) {
        assert!(location.real.starts_with(vfs.root()) && !location.real.ends_with(".env"));
        assert!(
            location.path.is_root() || RelPath::parse(&location.path.to_string()) == location.path
        );
    }
});
