(namespace_definition name: (_) @qualified body: (_) @body) @module
(namespace_definition name: (_) @name !body) @package
(class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(trait_declaration name: (_) @name body: (_) @body) @trait
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_case name: (_) @name) @variant
(function_definition name: (_) @name body: (_) @body) @function
(method_declaration name: (_) @name body: (_)? @body) @method
(const_element . (name) @name) @constant
(property_element name: (variable_name (name) @name)) @variable
(property_promotion_parameter name: (variable_name (name) @name)) @property
(assignment_expression
  left: (variable_name (name) @name)
  right: [(anonymous_function body: (_) @body) (arrow_function body: (_) @body)]) @function
(program (expression_statement (assignment_expression left: (variable_name (name) @name)) @variable))

((function_call_expression
   function: (name) @_function
   arguments: (arguments . (argument (_ . (string_content) @name .)))) @constant
 (#eq? @_function "define"))
((function_call_expression
   function: (name) @_runner
   arguments: (arguments . (argument (_ . (string_content) @name .)) (argument [(anonymous_function) (arrow_function)]))) @test
 (#any-of? @_runner "describe" "it" "test"))
