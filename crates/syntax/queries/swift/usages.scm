(navigation_suffix suffix: (simple_identifier) @member)
(value_argument_label (simple_identifier) @key)
(parameter external_name: (_) @key)

(parameter name: (simple_identifier) @local)
(lambda_parameter name: (simple_identifier) @local)
(pattern bound_identifier: (_) @local)
(if_statement bound_identifier: (_) @local)
(guard_statement bound_identifier: (_) @local)
(property_declaration name: (pattern (pattern (simple_identifier) @local)))
(if_statement bound_identifier: (_) . (simple_identifier) @use)
(if_statement bound_identifier: (_) @rebinding . ["{" ","])
(guard_statement bound_identifier: (_) @rebinding . [(else) ","])
[(property_declaration) (guard_statement)] @declaration
[(function_declaration) (init_declaration) (protocol_function_declaration) (lambda_literal)
 (statements) (if_statement) (for_statement)] @scope
