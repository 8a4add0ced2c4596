; These patterns are added to those for JavaScript.
(import_require_clause source: (_) @path)
