(initializer_list (assignment_expression left: (field_expression !object member: (_) @key)))
(container_field name: (_) @key)

(parameter name: (_) @local)
(block (variable_declaration ["const" "var"] . (identifier) @local))
[(function_declaration) (block)] @scope
