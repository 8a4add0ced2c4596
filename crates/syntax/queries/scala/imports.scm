(package_clause name: (_) @package)
[(import_declaration) (export_declaration)] @selectors
(type_identifier) @mention
(call_expression function: (identifier) @mention)
((identifier) @mention (#match? @mention "^[A-Z]"))
