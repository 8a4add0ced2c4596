(field_expression field: (_) @member)
[(field_identifier) (statement_identifier)] @key

(parameter_declaration declarator: (identifier) @local)
(declaration declarator: (identifier) @local)
(init_declarator declarator: (identifier) @local)
(pointer_declarator declarator: (identifier) @local)
(array_declarator declarator: (identifier) @local)
[(function_definition) (compound_statement) (for_statement)] @scope
(declaration declarator: (function_declarator) @scope)
(type_identifier) @type
