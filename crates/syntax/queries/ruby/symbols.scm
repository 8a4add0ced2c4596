; Where two patterns name the same node, the earlier one wins.
(call
  !receiver
  method: (identifier)
  arguments: (argument_list
    .
    [(method name: (_) @name @signature parameters: (_)? @signature)
     (singleton_method name: (_) @name @signature parameters: (_)? @signature)]
    .)) @function
(method name: (_) @name @signature parameters: (_)? @signature) @function
(singleton_method object: (constant) @scope name: (_) @name @signature parameters: (_)? @signature) @method
(singleton_method name: (_) @name @signature parameters: (_)? @signature) @method
(class name: (_) @qualified) @class
(module name: (_) @qualified) @module
(alias name: (_) @qualified) @function

((assignment left: (constant) @name @signature right: (call receiver: (constant) @_maker)) @class
 (#any-of? @_maker "Struct" "Class" "Data"))
(assignment left: [(constant) (scope_resolution)] @qualified) @constant
(operator_assignment left: (constant) @name) @constant
(left_assignment_list (constant) @name @constant)

((call !receiver method: (identifier) @_macro arguments: (argument_list . (simple_symbol) @qualified .)) @variable
 (#any-of? @_macro "attr" "attr_reader" "attr_writer" "attr_accessor"))
((call !receiver method: (identifier) @_macro arguments: (argument_list (simple_symbol) @qualified @variable))
 (#any-of? @_macro "attr" "attr_reader" "attr_writer" "attr_accessor"))
((call !receiver method: (identifier) @_macro arguments: (argument_list . (simple_symbol) @qualified @signature)) @method
 (#any-of? @_macro "alias_method" "define_method" "define_singleton_method" "scope"
  "belongs_to" "has_one" "has_many" "has_and_belongs_to_many"))

((call
   !receiver
   method: (identifier) @_macro
   arguments: (argument_list
     .
     [(simple_symbol) @qualified @signature
      (string . (string_content) @name @signature .)
      (pair key: [(simple_symbol) (hash_key_symbol)] @qualified @signature)])) @function
 (#eq? @_macro "task"))
((call
   !receiver
   method: (identifier) @_macro
   arguments: (argument_list . (simple_symbol) @qualified)
   block: (_)) @module
 (#eq? @_macro "namespace"))
((call method: (identifier) @_runner arguments: (argument_list . [(string) (constant) (scope_resolution)] @name) block: (_)) @test
 (#any-of? @_runner "describe" "context" "it" "specify" "test" "should" "feature" "scenario" "shared_examples"))
