(package_header (identifier) @package)
(import_header (identifier) @path [(wildcard_import) @member (import_alias (type_identifier) @member)]?)
(user_type . (type_identifier) @mention)
(call_expression . (simple_identifier) @mention)
((simple_identifier) @mention (#match? @mention "^[A-Z]"))
(infix_expression . (_) . (simple_identifier) @mention)
(interpolated_identifier) @mention
