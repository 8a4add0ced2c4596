//! Files whose encoding is not certain.

use testkit::{Project, json};

#[test]
fn utf16_without_a_bom_and_utf32_name_the_encoding_as_the_cause() {
    let project = Project::new();
    let (text, marked) = ("colour = teal\n", "\u{feff}colour = teal\n");
    for bytes in [
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes)),
        Vec::from_iter(marked.chars().flat_map(|it| u32::from(it).to_le_bytes())),
        Vec::from_iter(marked.chars().flat_map(|it| u32::from(it).to_be_bytes())),
    ] {
        project.write("a.ini", &bytes);
        let mut agent = project.agent("agent");
        for reply in [
            agent.tool("read", json!({"targets": ["a.ini"]})).ok(),
            agent
                .tool("grep", json!({"pattern": "teal", "path": "a.ini"}))
                .ok(),
            agent
                .tool("grep", json!({"pattern": "teal", "path": "a.ini:1"}))
                .ok(),
            agent
                .tool(
                    "edit",
                    json!({"edits": [{"path": "a.ini", "old": "t", "new": "s"}]}),
                )
                .err(),
        ] {
            assert!(
                reply.contains("UTF-32 or UTF-16") && !reply.contains('\0'),
                "{reply}"
            );
        }
        assert!(
            agent
                .tool("grep", json!({"pattern": "teal"}))
                .ok()
                .contains("1 binary file")
        );
    }
}

#[test]
fn in_an_unknown_encoding_only_ascii_can_be_changed() {
    let project = Project::new();
    let gbk = &b"// \xBC\xC6\xCB\xE3\xD7\xDC\xBC\xDB\n"[..];
    // The second byte of the last character is that of `B`.
    let shift_jis = b"\x8D\x87\x8C\x76\x82\xF0\x95\x5C\x81\x42\n";
    for line in [gbk, shift_jis, b"caf\xE9\n"] {
        let edit = |old: &str, new: &str| {
            project.write("a.c", [line, b"A 1;\n"].concat());
            let reply = project.rpc().try_call(
                "fs.edit",
                json!({"edits": [{"path": "a.c", "old": old, "new": new}]}),
            );
            (
                reply.err().map(|it| it.message),
                std::fs::read(project.path("a.c")).unwrap(),
            )
        };
        assert_eq!(edit("1;", "2;"), (None, [line, b"A 2;\n"].concat()));
        let second_byte = (line == shift_jis).then_some(("B", "C"));
        for (old, new) in [
            ("1;", "1; // 20\u{b0}C"),
            ("A", "\u{b1}5"),
            ("A", "\u{e9}"),
            ("A", "\u{2192}"),
        ]
        .into_iter()
        .chain(second_byte)
        {
            let (refusal, bytes) = edit(old, new);
            assert!(
                refusal.is_some_and(|it| it.contains("encoding is not certain")),
                "{new}"
            );
            assert_eq!(bytes, [line, b"A 1;\n"].concat());
        }
    }
}
