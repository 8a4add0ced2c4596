(method_invocation object: (_) name: (_) @member)
(method_invocation name: (_) @use)
(method_reference "::" . (identifier) @member)
(field_access field: (_) @field)
(element_value_pair key: (_) @key)

(formal_parameter name: (_) @local)
(catch_formal_parameter name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(local_variable_declaration (variable_declarator name: (_) @local))
(enhanced_for_statement name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)
(resource name: (_) @local)
(local_variable_declaration) @declaration
[(method_declaration) (constructor_declaration) (constructor_body) (lambda_expression) (block)
 (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope
(type_identifier) @type
