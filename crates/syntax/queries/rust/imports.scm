(use_declaration argument: (_) @use)
(extern_crate_declaration name: (_) @use)
(mod_item name: (_) @mod !body)
(scoped_identifier) @mention
(scoped_type_identifier) @mention
