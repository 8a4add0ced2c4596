(navigation_suffix (simple_identifier) @member)
(call_expression . (simple_identifier) @use)
(value_argument . (simple_identifier) @key . "=")

(parameter . (simple_identifier) @local)
(variable_declaration (simple_identifier) @local)
(catch_block . (simple_identifier) @local)
(property_declaration) @declaration
[(function_declaration) (secondary_constructor) (anonymous_function) (lambda_literal) (statements)
 (for_statement) (catch_block)] @scope
