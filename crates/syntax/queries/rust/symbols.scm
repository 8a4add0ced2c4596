(function_item name: (_) @name body: (_) @body) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name body: (_)? @body) @struct
(union_item name: (_) @name body: (_) @body) @union
(enum_item name: (_) @name body: (_) @body) @enum
(enum_variant name: (_) @name) @variant
(trait_item name: (_) @name body: (_) @body) @trait
(impl_item trait: (_)? @scope type: (_) @name body: (_) @body) @impl
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(mod_item name: (_) @name body: (_) @body) @module
(mod_item name: (_) @name !body) @declaration
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @variable
(macro_definition name: (_) @name) @macro

; Macros such as `cfg_if!` wrap ordinary items.
(source_file (macro_invocation (token_tree) @items))
(declaration_list (macro_invocation (token_tree) @items))
(source_file (expression_statement (macro_invocation (token_tree) @items)))
