(method_index_expression method: (_) @member)
(dot_index_expression field: (_) @member)
; The table that a file returns lists its exports.
(chunk (return_statement (expression_list (table_constructor (field name: (identifier) @use)))))
(field "[" name: (identifier) @use)
(field name: (identifier) @key)

(parameters name: (_) @local)
(variable_declaration (variable_list name: (identifier) @local))
(variable_declaration (assignment_statement (variable_list name: (identifier) @local)))
(for_generic_clause (variable_list name: (identifier) @local))
(for_numeric_clause name: (_) @local)
(variable_declaration) @declaration
[(function_declaration) (function_definition) (block) (for_statement)] @scope
