; Where two patterns name the same node, the earlier one wins.
; A function that returns a type is how Zig writes a generic struct.
((function_declaration name: (_) @name type: (builtin_type) @_result body: (_) @body) @struct
 (#eq? @_result "type"))
(function_declaration name: (_) @name body: (_)? @body) @function
(test_declaration [(string) (identifier)] @name) @test

(variable_declaration ["const" "var"] . (identifier) @name [(struct_declaration) (opaque_declaration)]) @struct
(variable_declaration ["const" "var"] . (identifier) @name [(enum_declaration) (error_set_declaration)]) @enum
(variable_declaration ["const" "var"] . (identifier) @name (union_declaration)) @union
((source_file
   (variable_declaration
     "const" . (identifier) @name
     [(builtin_function (builtin_identifier) @_builtin)
      (field_expression object: (builtin_function (builtin_identifier) @_builtin))]) @declaration)
 (#eq? @_builtin "@import"))
(source_file (variable_declaration ["const" "var"] . (identifier) @name) @variable)
(struct_declaration (variable_declaration ["const" "var"] . (identifier) @name) @variable)
(enum_declaration (variable_declaration ["const" "var"] . (identifier) @name) @variable)
(union_declaration (variable_declaration ["const" "var"] . (identifier) @name) @variable)
(opaque_declaration (variable_declaration ["const" "var"] . (identifier) @name) @variable)

(enum_declaration (container_field name: [(identifier) (builtin_type)] @name) @variant)
(union_declaration (container_field name: (builtin_type) @name) @variable)
(error_set_declaration (identifier) @name @variant)
(container_field name: (identifier) @name) @variable
