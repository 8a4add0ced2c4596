; A symbol names a method only where it is given to one of these.
(block_argument (simple_symbol) @use)
(alias (simple_symbol) @use)
((call method: (identifier) @_method arguments: (argument_list (simple_symbol) @use))
 (#any-of? @_method "private" "protected" "public" "module_function" "private_class_method"
  "private_constant" "alias_method" "send" "public_send" "__send__" "method" "instance_method"
  "respond_to?" "try" "delegate" "def_delegator" "def_delegators" "helper_method" "autoload"
  "receive" "have_received" "validate" "before_action" "after_action" "around_action"
  "before_save" "after_save" "before_create" "after_create" "before_validation" "after_commit"))
[(simple_symbol) (hash_key_symbol) (class_variable) (global_variable)] @key
(instance_variable) @field
(call receiver: (_) method: (_) @member)
(call method: (_) @use)

(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(destructured_parameter (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(splat_parameter name: (_) @local)
(hash_splat_parameter name: (_) @local)
(block_parameter name: (_) @local)
(assignment left: (identifier) @local)
(operator_assignment left: (identifier) @local)
(left_assignment_list (identifier) @local)
(exception_variable (identifier) @local)
(for pattern: (identifier) @local)
[(assignment left: (identifier)) (assignment left: (left_assignment_list))] @declaration
[(method) (singleton_method) (block) (do_block) (lambda)] @scope
