(required_parameter pattern: (identifier) @local)
(optional_parameter pattern: (identifier) @local)
[(function_signature) (method_signature) (abstract_method_signature) (function_type)
 (call_signature) (construct_signature) (constructor_type)] @scope
(type_identifier) @type
