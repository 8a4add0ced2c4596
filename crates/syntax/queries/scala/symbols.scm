(package_clause name: (_) @qualified body: (_) @body) @module
(package_clause name: (_) @name !body) @package
(package_object name: (_) @name) @module
(class_definition name: (_) @name body: (_)? @body) @class
(object_definition name: (_) @name body: (_)? @body) @class
(trait_definition name: (_) @name body: (_)? @body) @trait
(enum_definition name: (_) @name) @enum
(simple_enum_case name: (_) @name) @variant
(full_enum_case name: (_) @name) @variant
(type_definition name: (type_identifier) @name) @type
(function_definition name: (_) @name "=" @body) @function
(function_definition name: (_) @name body: (_) @body) @function
(function_declaration name: (_) @name) @function
(given_definition name: (_) @name) @property

(val_declaration name: (_) @name) @variable
(var_declaration name: (_) @name) @variable
(compilation_unit [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @variable)
(template_body [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @variable)
(enum_body [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @variable)
(with_template_body [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @variable)
(template_body (_ pattern: [(identifiers (identifier) @name @variable) (tuple_pattern (identifier) @name @variable)]))
(class_parameter ["val" "var"] name: (_) @name) @variable
(class_definition "case" (class_parameters (class_parameter name: (_) @name) @variable))

((call_expression function: (call_expression function: (identifier) @_runner arguments: (arguments . (string) @name))) @test
 (#any-of? @_runner "describe" "it" "test" "property"))
((infix_expression left: [(string) @name (infix_expression right: (string) @name)] operator: (identifier) @_runner right: (block)) @test
 (#any-of? @_runner "in" "should" "must" "when"))
