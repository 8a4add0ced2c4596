; These objects list a module's exports and imports.
((variable_declarator
   name: (object_pattern [(shorthand_property_identifier_pattern) @use (pair_pattern key: (_) @use)])
   value: [(call_expression function: (_) @_loader)
           (await_expression (call_expression function: (_) @_loader))])
 (#any-of? @_loader "require" "import"))
((assignment_expression
   left: (_) @_exports
   right: (object [(shorthand_property_identifier) @use (pair key: (_) @use)]))
 (#any-of? @_exports "module.exports" "exports"))
(export_statement value: (object (shorthand_property_identifier) @use))

(member_expression property: (_) @member)
(shorthand_property_identifier) @shorthand
[(property_identifier) (statement_identifier)] @key
(shorthand_property_identifier_pattern) @key @local

(variable_declarator name: (identifier) @local)
(arrow_function parameter: (identifier) @local)
(assignment_pattern left: (identifier) @local)
(pair_pattern value: (identifier) @local)
(array_pattern (identifier) @local)
(rest_pattern (identifier) @local)
(catch_clause parameter: (identifier) @local)
(for_in_statement kind: _ left: (identifier) @local)
[(program) (statement_block) (function_declaration) (function_expression) (arrow_function)
 (generator_function) (generator_function_declaration) (method_definition)
 (for_statement) (for_in_statement) (catch_clause)] @scope
