; Where two patterns name the same node, the earlier one wins.
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(class_declaration name: (_) @name body: (_) @body) @class
(method_definition name: (_) @name body: (_) @body) @method

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body)
          (function_expression body: (_) @body)
          (generator_function body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(pair
  key: (_) @name
  value: [(arrow_function body: (_) @body)
          (function_expression body: (_) @body)
          (generator_function body: (_) @body)]) @method
(pair key: (_) @name value: [(call_expression) (parenthesized_expression)] @wrapped) @method
(assignment_expression
  left: [(identifier) @name (member_expression object: (_) @scope property: (_) @name)]
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(export_statement "default" @name value: (class body: (_) @body)) @class
(arguments (function_expression name: (_) @name body: (_) @body) @function)
(parenthesized_expression (function_expression name: (_) @name body: (_) @body) @function)
(return_statement (function_expression name: (_) @name body: (_) @body) @function)

(program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @variable))
(export_statement declaration: (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement
  declaration: (_ (variable_declarator
    name: (object_pattern (shorthand_property_identifier_pattern) @name @variable))))

((call_expression
   function: (identifier) @_runner
   arguments: (arguments . (string . (string_fragment) @name .) [(arrow_function) (function_expression)])) @test
 (#any-of? @_runner "describe" "it" "test" "suite"))
