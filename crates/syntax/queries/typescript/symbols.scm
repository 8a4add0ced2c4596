; These patterns are added to those for JavaScript.
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_body name: (_) @name @variant)
(enum_assignment name: (_) @name) @variant
(type_alias_declaration name: (_) @name) @type
(internal_module name: (_) @name body: (_) @body) @module
(module name: (_) @name body: (_) @body) @module
(function_signature name: (_) @name) @declaration
(class_body (method_signature name: (_) @name) @declaration)
(interface_body (method_signature name: (_) @name) @method)
(abstract_method_signature name: (_) @name) @method
(public_field_definition
  name: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(public_field_definition name: (_) @name value: (call_expression) @wrapped) @method
(pair key: (_) @name value: [(as_expression) (satisfies_expression)] @wrapped) @method
(ambient_declaration (_ (variable_declarator name: (identifier) @name) @variable))
