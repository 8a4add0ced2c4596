(import_declaration (identifier . (simple_identifier) @path))
(user_type (type_identifier) @mention)
(call_expression . (simple_identifier) @mention)
((simple_identifier) @mention (#match? @mention "^[A-Z]"))
