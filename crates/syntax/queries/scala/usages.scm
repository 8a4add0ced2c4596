(interpolated_string) @text
(field_expression field: (_) @member)
(arguments (assignment_expression left: (identifier) @key))

(parameter name: (_) @local)
(binding name: (_) @local)
(lambda_expression parameters: (identifier) @local)
(val_definition pattern: (identifier) @local)
(var_definition pattern: (identifier) @local)
(enumerator . (identifier) @local)
([(case_clause pattern: (identifier) @local)
  (case_class_pattern pattern: (identifier) @local)
  (typed_pattern pattern: (identifier) @local)
  (tuple_pattern (identifier) @local)]
 (#match? @local "^[a-z_]"))
[(function_definition) (function_declaration) (lambda_expression) (block) (indented_block)
 (for_expression) (case_clause)] @scope
