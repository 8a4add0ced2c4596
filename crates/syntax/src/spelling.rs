//! What each language accepts as a name.

use std::path::Path;

use crate::language::Language;

pub struct Spelling {
    languages: &'static [&'static str],
    /// The reserved words, with spaces between them.
    keywords: &'static str,
    /// A name may have these, besides letters, digits and `_`.
    letters: &'static str,
    /// A name may start with one of `prefixes`, and end with one of `endings`.
    prefixes: &'static [&'static str],
    endings: &'static str,
    members_take_keywords: bool,
    /// The marks before a name say what kind of thing it is, so a rename must keep them.
    keeps_prefix: bool,
    /// These names have a meaning of their own, except in a file that defines or imports them.
    built_ins: &'static str,
    pub(crate) ignores_case: bool,
    /// A symbol is used only in its own folder, and after its owner, as in `var.name`.
    pub(crate) is_always_qualified: bool,
    /// A type that has a namespace must be in a file of its own name.
    pub(crate) names_files_after_types: bool,
}

const PLAIN: Spelling = Spelling {
    languages: &[],
    keywords: "",
    letters: "",
    prefixes: &[],
    endings: "",
    members_take_keywords: false,
    keeps_prefix: false,
    built_ins: "",
    ignores_case: false,
    is_always_qualified: false,
    names_files_after_types: false,
};

static SPELLINGS: &[Spelling] = &[
    Spelling {
        languages: &["Rust"],
        keywords: "Self abstract as async await become box break const continue crate do dyn else enum \
            extern false final fn for if impl in let loop macro match mod move mut override priv \
            pub ref return self static struct super trait true try type typeof unsafe unsized \
            use virtual where while yield _",
        prefixes: &["r#"],
        built_ins: "AsMut AsRef Box Clone Copy Debug Default Drop Eq Err Extend Fn From Hash Into \
            IntoIterator Iterator None Ok Option Ord Result Send Some String Sync ToString \
            TryFrom Vec alloc core drop std",
        ..PLAIN
    },
    Spelling {
        languages: &["Python"],
        keywords: "False None True and as assert async await break class continue def del elif else \
            except finally for from global if import in is lambda nonlocal not or pass raise \
            return try while with yield",
        built_ins: "ArithmeticError AssertionError AttributeError BaseException \
            BaseExceptionGroup BlockingIOError BrokenPipeError BufferError BytesWarning \
            ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError \
            ConnectionResetError DeprecationWarning EOFError Ellipsis EncodingWarning \
            EnvironmentError Exception ExceptionGroup FileExistsError FileNotFoundError \
            FloatingPointError FutureWarning GeneratorExit IOError ImportError ImportWarning \
            IndentationError IndexError InterruptedError IsADirectoryError KeyError \
            KeyboardInterrupt LookupError MemoryError ModuleNotFoundError NameError \
            NotADirectoryError NotImplemented NotImplementedError OSError OverflowError \
            PendingDeprecationWarning PermissionError ProcessLookupError RecursionError \
            ReferenceError ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration \
            StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError \
            TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError \
            UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError \
            abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr \
            classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter \
            float format frozenset getattr globals hasattr hash help hex id input int isinstance \
            issubclass iter len list locals map max memoryview min next object oct open ord pow \
            print property quit range repr reversed round set setattr slice sorted staticmethod \
            str sum super tuple type vars zip",
        ..PLAIN
    },
    Spelling {
        languages: &["C"],
        keywords: "auto break case char const continue default do double else enum extern float for \
            goto if inline int long register restrict return short signed sizeof static struct \
            switch typedef union unsigned void volatile while",
        ..PLAIN
    },
    Spelling {
        languages: &["C++"],
        keywords: "auto break case char const continue default do double else enum extern float for \
            goto if inline int long register return short signed sizeof static struct switch \
            typedef union unsigned void volatile while alignas alignof and bool catch class \
            co_await co_return co_yield concept consteval constexpr constinit decltype delete \
            explicit export false friend mutable namespace new noexcept not nullptr operator or \
            private protected public requires template this throw true try typeid typename using \
            virtual xor",
        prefixes: &["~"],
        built_ins: "boost std",
        ..PLAIN
    },
    Spelling {
        languages: &["TypeScript", "JavaScript", "Vue", "Svelte", "Astro", "HTML"],
        keywords: "await break case catch class const continue debugger default delete do else enum \
            export extends false finally for function if implements import in instanceof \
            interface let new null package private protected public return static super switch \
            this throw true try typeof var void while with yield",
        letters: "$",
        prefixes: &["#"],
        built_ins: "Array Blob Buffer Cache Comment Date Document Element Error Event File FormData \
            Headers History Image Iterator Location Map Math Node Notification Number Object Omit \
            Option Partial Pick Promise Proxy Range Record Request Required Response Selection Set \
            Storage String Symbol SyntaxError Text TypeError URL WebSocket Worker alert close \
            confirm console crypto describe document escape event expect fetch history isNaN \
            location name open origin parseFloat parseInt performance print process prompt \
            setTimeout status test window",
        members_take_keywords: true,
        ..PLAIN
    },
    Spelling {
        languages: &["Go"],
        keywords: "break case chan const continue default defer else fallthrough for func go goto if \
            import interface map package range return select struct switch type var _",
        built_ins: "any append cap clear close copy delete error len make max min new panic print",
        ..PLAIN
    },
    Spelling {
        languages: &["Java"],
        keywords: "abstract assert boolean break byte case catch char class const continue default do \
            double else enum extends false final finally float for goto if implements import \
            instanceof int interface long native new null package private protected public \
            return short static strictfp super switch synchronized this throw throws transient \
            true try void volatile while _",
        names_files_after_types: true,
        letters: "$",
        ..PLAIN
    },
    Spelling {
        languages: &["Ruby"],
        keywords: "BEGIN END alias and begin break case class def defined? do else elsif end ensure \
            false for if in module next nil not or redo rescue retry return self super then true \
            undef unless until when while yield",
        prefixes: &["@@", "@", "$"],
        endings: "?!",
        ..PLAIN
    },
    Spelling {
        languages: &["PHP"],
        keywords: "abstract and array as break callable case catch class clone const continue declare \
            default do echo else elseif empty eval exit extends final finally fn for foreach \
            function global goto if implements include instanceof insteadof interface isset list \
            match namespace new or print private protected public readonly require return static \
            switch throw trait try unset use var while xor yield",
        names_files_after_types: true,
        members_take_keywords: true,
        ..PLAIN
    },
    Spelling {
        languages: &["C#"],
        keywords: "abstract as base bool break byte case catch char checked class const continue \
            decimal default delegate do double else enum event explicit extern false finally \
            fixed float for foreach goto if implicit in int interface internal is lock long \
            namespace new null object operator out override params private protected public \
            readonly ref return sbyte sealed short sizeof stackalloc static string struct switch \
            this throw true try typeof uint ulong unchecked unsafe ushort using virtual void \
            volatile while",
        prefixes: &["@"],
        ..PLAIN
    },
    Spelling {
        languages: &["Kotlin"],
        keywords: "as break class continue do else false for fun if in interface is null object package \
            return super this throw true try typealias typeof val var when while",
        ..PLAIN
    },
    Spelling {
        languages: &["Swift"],
        keywords: "Any Self as associatedtype break case catch class continue default defer deinit do \
            else enum extension fallthrough false fileprivate for func guard if import in init \
            inout internal is let nil operator private protocol public repeat rethrows return \
            self static struct subscript super switch throw throws true try typealias var where \
            while",
        ..PLAIN
    },
    Spelling {
        languages: &["Scala"],
        keywords: "abstract case catch class def do else enum export extends false final finally for \
            given if implicit import lazy match new null object override package private \
            protected return sealed super then this throw trait true try type val var while with \
            yield",
        ..PLAIN
    },
    Spelling {
        languages: &["Dart"],
        keywords: "assert break case catch class const continue default do else enum extends false \
            final finally for if in is new null rethrow return super switch this throw true try \
            var void while with",
        ..PLAIN
    },
    Spelling {
        languages: &["Elixir"],
        keywords: "after and catch do else end false fn in nil not or rescue true when",
        endings: "?!",
        ..PLAIN
    },
    Spelling {
        languages: &["Lua"],
        keywords: "and break do else elseif end false for function goto if in local nil not or repeat \
            return then true until while",
        built_ins: "assert error ipairs load next pairs pcall print select tonumber tostring type unpack",
        ..PLAIN
    },
    Spelling {
        languages: &["Zig"],
        keywords: "addrspace align allowzero and anyframe anytype asm break callconv catch comptime \
            const continue defer else enum errdefer error export extern false fn for if inline \
            linksection noalias noinline nosuspend null opaque or orelse packed pub resume \
            return struct suspend switch test threadlocal true try undefined union unreachable \
            var volatile while",
        ..PLAIN
    },
    Spelling {
        languages: &["Shell"],
        keywords: "case coproc do done elif else esac fi for function if in select then time until \
            while",
        letters: "-",
        ..PLAIN
    },
    Spelling {
        languages: &["SQL"],
        keywords: "all and as asc between by case check column constraint create default delete desc \
            distinct drop else end exists from group having in index insert into is join like \
            limit not null on or order primary references select set table then to union unique \
            update values when where with",
        ignores_case: true,
        ..PLAIN
    },
    Spelling {
        languages: &["Protocol Buffers"],
        keywords: "enum extend extensions import message oneof option optional package repeated \
            required reserved returns rpc service stream syntax",
        ..PLAIN
    },
    Spelling {
        languages: &["Terraform"],
        keywords: "false for if in null true",
        is_always_qualified: true,
        letters: "-",
        ..PLAIN
    },
    Spelling {
        languages: &["CSS"],
        keywords: "",
        letters: "-",
        prefixes: &[".", "#", "$", "@", "%"],
        keeps_prefix: true,
        ..PLAIN
    },
];

impl Spelling {
    /// A file in an unknown language has no keywords.
    pub fn of(path: &Path) -> &'static Self {
        Self::of_text(path, "")
    }

    /// Works as [`Spelling::of`] does, but also reads a script's `#!` line.
    pub fn of_text(path: &Path, text: &str) -> &'static Self {
        let name = Language::of_text(path, text).map_or("", |it| it.name);
        let row = SPELLINGS.iter().find(|it| it.languages.contains(&name));
        row.unwrap_or(&PLAIN)
    }

    pub fn is_keyword(&self, word: &str) -> bool {
        let is_it = |it: &str| it == word || self.ignores_case && it.eq_ignore_ascii_case(word);
        self.keywords.split_whitespace().any(is_it)
    }

    pub(crate) fn is_built_in(&self, word: &str) -> bool {
        self.built_ins.split_whitespace().any(|it| it == word)
    }

    /// Returns whether a keyword cannot name a member of a type, or else any other symbol.
    pub fn reserves(&self, word: &str, is_member: bool) -> bool {
        self.is_keyword(word) && !(is_member && self.members_take_keywords)
    }

    /// Returns whether `new` would make another kind of thing of `old`, as `gap` does of `--gap`.
    pub fn changes_kind(&self, old: &str, new: &str) -> bool {
        let marks = |name: &str| {
            String::from_iter(
                name.chars()
                    .take_while(|it| it.is_ascii_punctuation() && *it != '_'),
            )
        };
        self.keeps_prefix && marks(old) != marks(new)
    }

    pub fn is_identifier(&self, name: &str) -> bool {
        let bare = self.prefixes.iter().find_map(|it| name.strip_prefix(it));
        let bare = bare.unwrap_or(name);
        let bare = (bare.strip_suffix(|c| self.endings.contains(c))).unwrap_or(bare);
        bare.starts_with(|c: char| !c.is_numeric()) && bare.chars().all(|c| self.is_letter(c))
    }

    pub(crate) fn is_letter(&self, c: char) -> bool {
        c.is_alphabetic() || c.is_ascii_digit() || c == '_' || self.letters.contains(c)
    }

    /// Returns the length of the name at the start of `text`.
    pub(crate) fn length(&self, text: &str) -> usize {
        let rest = text.trim_start_matches(|c| self.is_letter(c));
        let ending = rest.strip_prefix(|c| self.endings.contains(c));
        text.len()
            - ending
                .filter(|it| !it.starts_with('='))
                .unwrap_or(rest)
                .len()
    }

    /// Returns the offsets at which `name` occurs as a whole name.
    pub fn offsets<'a>(&'a self, text: &'a str, name: &'a str) -> impl Iterator<Item = usize> {
        let last_letter = name.char_indices().rfind(|it| self.is_letter(it.1));
        let last_letter = last_letter.map(|it| it.0);
        let starts = |text: &str, name: &str| {
            Vec::from_iter(memchr::memmem::find_iter(text.as_bytes(), name))
        };
        let starts = match self.ignores_case {
            true => starts(&text.to_ascii_lowercase(), &name.to_ascii_lowercase()),
            false => starts(text, name),
        };
        starts.into_iter().filter(move |&at| {
            let before = &text[..at];
            // The `n` of `"\nname"` is no part of the name.
            let is_escaped = ["\\n", "\\t"].iter().any(|it| before.ends_with(it));
            let is_joined = name.starts_with(|c| self.is_letter(c))
                && before.ends_with(|c| self.is_letter(c))
                && !is_escaped;
            !is_joined
                && last_letter.is_some_and(|it| it + self.length(&text[at + it..]) == name.len())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::LANGUAGES;

    #[test]
    fn each_programming_language_has_a_row() {
        for language in LANGUAGES.iter().filter(|it| it.is_code()) {
            let has_row = |it: &Spelling| it.languages.contains(&language.name);
            assert!(SPELLINGS.iter().any(has_row), "{}", language.name);
        }
    }

    #[test]
    fn a_name_ends_where_its_language_says() {
        let offsets = |language, text: &str, name: &str| {
            let row = SPELLINGS.iter().find(|it| it.languages.contains(&language));
            Vec::from_iter(row.unwrap().offsets(text, name))
        };
        assert_eq!(offsets("Ruby", "ok? ok ok!=1", "ok"), [4, 7]);
        assert_eq!(offsets("Ruby", "ok? ok", "ok?"), [0]);
        assert_eq!(offsets("Shell", "$up up-all", "up"), [1]);
        assert_eq!(offsets("JavaScript", "$up up-all éup", "up"), [4]);
    }
}
