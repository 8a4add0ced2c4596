//! The valid C and C++ that their grammars reject, and the usual ways of using macros.

use crate::grammar::Gap;

#[rustfmt::skip]
pub const SHARED: &[Gap] = &[
    // Attributes go in more places.
    Gap::lossy(r"(\[\[{SQUARE}\]\]|\b(?:__attribute__|__declspec|_Pragma|_Alignas|alignas)\s*\({ROUND}\))", ""),
    Gap::lossy(r"\b((?:asm|__asm|__asm__)\b[\w\s]*\({ROUND}\))", ""),
    Gap::lossy(r"\b((?:typeof|typeof_unqual|__typeof|__typeof__|_Atomic|_BitInt|offsetof|va_arg)\s*\({ROUND}\))", "_"),
    Gap::lossy(r"\b(_Complex|__complex__|__extension__|_Thread_local|__restrict)\b", ""),
    // A bit field needs no name, and a label no statement.
    Gap::lossy(r"[;{]\s*(?:\w+[ \t]+)*\w+[ \t]*(:[ \t]*\d+)\s*[;,]", " a"),
    Gap::lossy(r"[;}]\s*(\w+:)\s*\}", ""),
    // An enum may have an underlying type, even without a name.
    Gap::lossy(r"\benum(?:\s+\w+)?\s*(:[\w\s:]+)\{", ""),
    // GCC has ranges of cases, and computed jumps.
    Gap::lossy(r"\bcase\s[^:;]+(\.\.\.[^:;]+):", ""),
    Gap::lossy(r"\b(goto)\s*\*", ""),
];

#[rustfmt::skip]
pub const C: &[Gap] = &[
    Gap::lossy(r"\b(auto)\s+\w+\s*=", "int"),
    // Annotations may be in lower case.
    Gap::lossy(r"\b((?:(?:asmlinkage|noinline|noinstr|notrace|\w+_(?:const|inline|unused))\s+)+)\w", ""),
    Gap::lossy(r"\b([a-z]+_\w+)[ \t]+(?:char|int|long|struct|unsigned|void)\b", ""),
    // A macro may start a loop.
    Gap::lossy(r"^[ \t]+(\w*(?:for_?each|FOR_?EACH|for_all)\w*\s*\({ROUND}\))\s*[\w{(*]", "if(1)"),
    Gap::lossy(r"^[ \t]+([a-z]\w*_\w+\({ROUND}\))\s*\{", "if(1)"),
];

#[rustfmt::skip]
pub const CPP: &[Gap] = &[
    // A default argument may be a braced list.
    Gap::lossy(r"=\s*(\{{CURLY}\})\s*[,)]", "_"),
    // Pointers lead to members too.
    Gap::lossy(r"(->\*|\.\*)", "+"),
    Gap::lossy(r"((?:::)?(?:\w+(?:<{ANGLE}>)?\s*::\s*)+)\*", ""),
    // Operators can be named, and types used, in more places.
    Gap::lossy(r"(?:\.|->|::)\s*(operator\b\s*(?:\(\)|\[\]|[^\w\s(;]+|\w[\w:\s]*[*&]?))\s*[(;]", "_"),
    Gap::lossy(r"\b(operator\s+\w[\w:<>\s]*[*&]+)\s*\(", "int f"),
    Gap::lossy(r"\b((?:typeid|decltype)\s*\({ROUND}\))", "_"),
    Gap::lossy(r"(?:[=(,{]|\b(?:return|using|friend|new))\s*(typename)\s+[\w:]*(?:<{ANGLE}>)?\s*::", ""),
    Gap::lossy(r"(?:\.|->|::)\s*(template)\s", ""),
    Gap::lossy(r"\bnew\s+[\w:\s]+(?:<{ANGLE}>)?\s*(\*+)\s*\[", ""),
    Gap::lossy(r"^\s*((?:extern\s+)?template\s+\w[^;{}]*;)", ""),
    Gap::lossy(r"\busing\s+[\w:<>()]+(\.\.\.)\s*;", ""),
    Gap::lossy(r"[{,]\s*(\.\w+)\s*\{", ""),
    Gap::lossy(r"[;{]\s*\w[\w: \t]*[ \t]\w+[ \t]*(:[ \t]*\d+)\s*[={]", ""),
    Gap::lossy(r"[\w>]\s*(\*?\s*=\s*(?:nullptr|0|true))\s*[,>]", ""),
    Gap::lossy(r"[\w>)]\s*\*+\s*(=\s*(?:nullptr|NULL|0))\s*[,)]", ""),
    Gap::lossy(r"\b(unsigned|signed)\(", "_"),
    Gap::lossy(r"(?:\breturn|[;{}&])\s*(operator\s*(?:\(\)|\[\]|[^\w\s(;]+))\([^()]*\)\s*;", "_"),
    Gap::lossy(r"(?:\.|->)(~\w+<{ANGLE}>)", "_"),
    Gap::lossy(r"\b(?:typename|class)\s+\w+\s*=\s*\w+(\({ROUND}\))\s*[,>]", ""),
    // These came with C++20 or later.
    Gap::lossy(r"^\s*((?:export\s+)?(?:module|import)\b[^;(){}=]*;)", ""),
    Gap::lossy(r"^\s*(export)\s", ""),
    Gap::lossy(r"\(\s*(this)\s+\w", ""),
    Gap::lossy(r"\bif\s*(!?\s*consteval)\b", "(1)"),
    Gap::lossy(r"[\])]\s*((?:(?:mutable|static|constexpr|consteval|noexcept)\s*)+)(?:\{|->)", ""),
    Gap::lossy(r"=\s*delete\s*(\({ROUND}\))", ""),
    Gap::lossy(r"[\[,]\s*(\.\.\.)\s*\w+\s*\]", ""),
    // Qt and CUDA have keywords of their own.
    Gap::lossy(r"\b(?:public|protected|private)\s+(slots|Q_SLOTS)\s*:", ""),
    Gap::lossy(r"^\s*((?:signals|Q_SIGNALS)\s*:|emit\s)", ""),
    Gap::lossy(r"\w\s*(<<<[^;]*>>>)\s*\(", ""),
];

/// By convention, a macro's name is in capitals, or starts with two underscores.
#[rustfmt::skip]
pub const MACROS: &[Gap] = &[
    // It may annotate a type's name, and the grammar then takes the type for a function.
    Gap::lossy(r"\b(?:class|struct|union)\s+((?:(?:_*[A-Z][A-Z0-9_]+|__\w+)(?:\({ROUND}\))?\s+)+)[A-Z_]\w*\s*(?:final\s*)?[:{]", "").everywhere(),
    Gap::lossy(r"\b(?:class|struct)\s+(\w+)\s+[A-Z]\w*\s*(?:final\s*)?[:{]", "").everywhere(),
    // It may be a statement, a declaration, a function's header or a return type.
    Gap::lossy(r"(?:\A|[;{}:])\s*((?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]*[ \t]*(?:\({ROUND}\))?[ \t\r]*\n\s*)+)(?:[\w}~\[]|\z)", ""),
    Gap::lossy(r"^[ \t]*((?:(?:static|extern|const)\s+)*_*[A-Z][A-Z0-9_]+[ \t]*\({ROUND}\))\s*\{", "void f()"),
    Gap::lossy(r"(?:\A|[;{}:])\s*((?:(?:static|extern|const)\s+)*_*[A-Z][A-Z0-9_]+\({ROUND}\))\s*[;=]", "int a"),
    Gap::lossy(r"\b(_*[A-Z][A-Z0-9_]+\({ROUND}\))[\s*]+\w+\s*[(;,)=]", "int"),
    Gap::lossy(r"^(?:\} \w+\({ROUND}\)\s+)*(?:\} )?(\w*[A-Z]\w*_\w+\({ROUND}\))[ \t\r]*\n\s*(?:\w|\z)", ";"),
    // Its arguments may be types, operators or statements.
    Gap::lossy(r"\b(?:_*[A-Z][A-Z0-9_]+|\w+_(?:of|entry|t))[ \t]*\(({ROUND})\)", ""),
    Gap::lossy(r"\w\((?:[^();]*,)?\s*((?:struct|union|enum|unsigned)\s+\w+[\s*]*)[,)]", "_"),
    // It may annotate a declaration: before its type, before its name, or at its end.
    Gap::lossy(r"\b((?:(?:_*[A-Z][A-Z0-9_]+|__\w+)\b(?:\({ROUND}\))?\s+)+)(?:(?:class|struct|enum|template|static|inline|extern|constexpr|explicit|virtual|friend|typedef|operator)\b|~|[\w:]+(?:<{ANGLE}>)?[\s*&]+[\w(~])", ""),
    Gap::lossy(r"[\w>*&][ \t*&]*\b((?:(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]*|__\w+)\s+)+)(?:\*|[\w:~]+\s*[(;,=\[])", ""),
    Gap::lossy(r"(?:[)\]}]|\b(?:const|noexcept|override)|[\w>.][ \t*&]+\w+)\s+((?:(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]*|__\w+)\b\s*(?:\({ROUND}\)\s*)?)+)[;{=:,)]", ""),
    Gap::lossy(r"\(\s*(__\w+)\s+\w[\w\s*]*\)", ""),
    // It may stand for a string.
    Gap::lossy(r#"" *"\s*((?:\w+(?:\({ROUND}\))?\s*)+)[",)]"#, ""),
    Gap::lossy(r#"[(,=]\s*((?:_*[A-Z]\w+(?:\({ROUND}\))?\s+)+)""#, ""),
];
