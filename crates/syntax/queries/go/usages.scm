(selector_expression field: (_) @member)
[(field_identifier) (label_name)] @key
; The keys of a map are expressions, and those of a struct are fields.
(composite_literal
  type: [(map_type) (array_type) (slice_type) (implicit_length_array_type)]
  body: (literal_value (keyed_element . (literal_element (identifier) @use))))
(keyed_element . (literal_element (identifier) @key))

(parameter_declaration name: (_) @local)
(variadic_parameter_declaration name: (_) @local)
(var_spec name: (identifier) @local)
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (identifier) @local))
[(var_spec) (short_var_declaration) (range_clause)] @declaration
[(function_declaration) (method_declaration) (func_literal) (function_type) (method_elem) (block)
 (if_statement) (for_statement) (expression_switch_statement)] @scope
(type_identifier) @type
