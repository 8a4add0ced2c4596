(call_expression function: (field_expression field: (_) @member))
(generic_function function: (field_expression field: (_) @member))
(field_identifier) @key
(shorthand_field_identifier) @key @local
(shorthand_field_initializer (identifier) @shorthand)
(token_tree (identifier) @key . ":")
(label (identifier) @key)
(lifetime (identifier) @key)

; A capitalised name in a pattern is a constant or a variant.
([(parameter pattern: (identifier) @local)
  (closure_parameters (identifier) @local)
  (for_expression pattern: (identifier) @local)
  (match_pattern . (identifier) @local)
  (field_pattern pattern: (identifier) @local)
  (tuple_pattern (identifier) @local)
  (tuple_struct_pattern type: (_) (identifier) @local)
  (slice_pattern (identifier) @local)
  (mut_pattern (identifier) @local)
  (ref_pattern (identifier) @local)
  (reference_pattern (identifier) @local)
  (let_declaration pattern: (identifier) @local)]
 (#match? @local "^[a-z_]"))
[(let_declaration) (let_condition)] @declaration
[(function_item) (function_signature_item) (closure_expression) (block) (match_arm)
 (for_expression) (if_expression) (while_expression)] @scope
(type_identifier) @type
(scoped_identifier path: (identifier) @type)
(scoped_type_identifier path: (identifier) @type)
