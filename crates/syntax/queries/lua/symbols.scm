; Where two patterns name the same node, the earlier one wins.
(function_declaration name: (_) @qualified parameters: (_) @signature) @function
(assignment_statement
  (variable_list
    .
    name: [(identifier) @name
           (dot_index_expression) @qualified
           (bracket_index_expression table: (_) @scope field: (string content: (_) @name))]
    .)
  (expression_list . value: (function_definition parameters: (_) @signature) .)) @function
(field
  name: [(identifier) @name (string content: (_) @name)]
  value: (function_definition parameters: (_) @signature)) @function

; A name for another module defines nothing.
((chunk
   [(assignment_statement (variable_list . name: [(identifier) (dot_index_expression)] @qualified .) (expression_list) @_value)
    (variable_declaration (assignment_statement (variable_list . name: (identifier) @qualified .) (expression_list) @_value))
    (variable_declaration (assignment_statement (variable_list . name: (identifier) @qualified . attribute: (_) .) (expression_list) @_value))] @variable)
 (#not-match? @_value "^require[ (\"']"))
(chunk (variable_declaration (variable_list . name: (identifier) @name .) @declaration))

((function_call name: (identifier) @_runner arguments: (arguments . (string content: (_) @name) (function_definition))) @test
 (#any-of? @_runner "describe" "it" "test"))
