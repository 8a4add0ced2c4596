(label (identifier) @key)
(field_formal_parameter name: (_) @use)
(field_initializer name: (_) @use)

(formal_parameter (identifier) @local)
(initialized_variable_declaration name: (_) @local)
(for_statement name: (_) @local)
(catch_clause exception: (_) @local)
[(function_declaration) (method_declaration) (declaration) (function_expression) (block)
 (for_statement) (try_statement)] @scope
