; A block is named after its last label. `name_blocks` makes its other words the scope.
(config_file (body (block [(identifier) @name (string_lit (template_literal) @name)] . (block_start) @body) @resource))
(config_file (body (attribute (identifier) @name) @variable))
((block . (identifier) @scope . (block_start) (body (attribute (identifier) @name) @variable))
 (#eq? @scope "locals"))
