(namespace_declaration name: (_) @namespace)
(file_scoped_namespace_declaration name: (_) @namespace)
(using_directive) @using

(_ type: [(identifier) (qualified_name)] @mention)
(method_declaration returns: [(identifier) (qualified_name)] @mention)
(generic_name (identifier) @mention)
(base_list [(identifier) (qualified_name)] @mention)
(type_argument_list [(identifier) (qualified_name)] @mention)
(attribute name: (_) @mention)
(as_expression right: (identifier) @mention)
(is_expression right: (identifier) @mention)
(constant_pattern (identifier) @mention)
((member_access_expression expression: (identifier) @mention) (#match? @mention "^[A-Z]"))
