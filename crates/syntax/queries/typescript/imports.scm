; In addition to the patterns for JavaScript.
(import_require_clause source: (_) @path)
