(member_access_expression name: (identifier) @member)
(argument name: (_) @key)
(attribute_argument name: (_) @key)
(object_creation_expression (initializer_expression (assignment_expression left: (identifier) @key)))
(implicit_object_creation_expression (initializer_expression (assignment_expression left: (identifier) @key)))
(anonymous_object_creation_expression (identifier) @key . "=")
(_ type: (identifier) @type)
(method_declaration returns: (identifier) @type)
(type_argument_list (identifier) @type)

(parameter name: (_) @local)
(implicit_parameter) @local
(variable_declarator name: (_) @local)
(declaration_expression name: (_) @local)
(declaration_pattern name: (_) @local)
(foreach_statement left: (identifier) @local)
(catch_declaration name: (_) @local)
[(method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression)
 (block) (for_statement) (foreach_statement) (catch_clause)] @scope
