//! An outline of the statements around a line agrees with that of the whole file.

use std::path::Path;

use mcp_cli_syntax::{Outline, Syntax};

/// Each of these would mislead a reader that went by layout alone.
const PIECES: [&str; 14] = [
    "int plain(void)\n{\n\tif (a) {\n\t\tb(\"}\");\n\t}\n\n\treturn 0;\n}\n\n",
    "static int one_line(void) { return 1; }\n",
    "/*\nint in_comment(void)\n{\n}\n\nint also(void)\n{\n}\n\n*/\n",
    "#if 0\nint dead(void)\n{\n}\n\nint dead_too(void)\n{\n}\n\n#endif\n",
    "typedef struct {\n\tint a;\n}\nname_t;\n\n",
    "struct row rows[] = {{\n\t1,\n}, {\n\t2,\n}};\n\n",
    "#define ONE 1\n#define TWO(a) do { \\\n\ta; \\\n} while (0)\n#define THREE 3\n",
    "enum colour {\n\tRED,\n\n#define RED RED\n#define PINK RED\n\tGREEN\n};\n",
    "int gap(int a)\n\n{\n\treturn a;\n}\n",
    "int old(a)\nint a;\n{\n\treturn a;\n}\nEXPORT(old);\n",
    "#ifdef A\nint split(int a) {\n#else\nint split(long a) {\n#endif\n\treturn a;\n}\n\n",
    "int flat(void)\n{\nif (a) {\nb();\n}\n\n\tint local;\n\n}\n\n",
    "int prototype(int a,\n\n\tint b);\n\n",
    "\n",
];

#[test]
fn an_excerpt_gives_the_symbols_of_the_whole_file_or_nothing() {
    let (syntax, path, mut answered) = (Syntax::new(None), Path::new("a.c"), 0);
    for (first, second) in PIECES.iter().flat_map(|a| PIECES.map(|b| (a, b))) {
        for line_end in ["\n", "\r\n"] {
            let text = [*first, second, PIECES[0]].concat().replace('\n', line_end);
            let whole = syntax.outline(path, &text).unwrap();
            for line in 1..=text.lines().count() {
                let around = |outline: &Outline| {
                    Vec::from_iter(
                        outline
                            .holders(line)
                            .map(|it| (outline.qualified_name(it), it.bytes.clone())),
                    )
                };
                if let Some(part) =
                    Syntax::outline_around(path, &mcp_cli_syntax::Lines::new(&text), &[line])
                {
                    assert_eq!(around(&part), around(&whole), "line {line} of:\n{text}");
                    answered += 1;
                }
            }
        }
    }
    assert!(answered > 4000, "only {answered} lines had an excerpt");
}
