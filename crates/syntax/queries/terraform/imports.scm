((block . (identifier) @_type (body (attribute (identifier) @_key (expression) @path)))
 (#any-of? @_type "module" "terraform")
 (#eq? @_key "source"))
