(reference_declarator (identifier) @local)
(optional_parameter_declaration declarator: (identifier) @local)
(for_range_loop declarator: (identifier) @local)
[(lambda_expression) (for_range_loop) (catch_clause)] @scope
(field_declaration declarator: (function_declarator) @scope)
(namespace_identifier) @type
