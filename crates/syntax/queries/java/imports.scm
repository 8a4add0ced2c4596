(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration [(identifier) (scoped_identifier)] @path (asterisk)? @member)
(type_identifier) @mention
((method_invocation object: (identifier) @mention) (#match? @mention "^[A-Z]"))
((field_access object: (identifier) @mention) (#match? @mention "^[A-Z]"))
(marker_annotation name: (identifier) @mention)
(annotation name: (identifier) @mention)
