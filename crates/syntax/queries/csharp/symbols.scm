(namespace_declaration name: (_) @qualified) @module
(file_scoped_namespace_declaration name: (_) @name @package)
(class_declaration name: (_) @name body: (_)? @body) @class
(record_declaration name: (_) @name body: (_)? @body) @class
(struct_declaration name: (_) @name body: (_)? @body) @struct
(interface_declaration name: (_) @name body: (_)? @body) @interface
(union_declaration name: (_) @name) @union
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @variant
(delegate_declaration name: (_) @name) @type

(method_declaration name: (_) @name body: (_)? @body) @method
(constructor_declaration name: (_) @name body: (_)? @body) @method
(destructor_declaration name: (_) @name body: (_)? @body) @method
(operator_declaration "operator" @name body: (_)? @body) @method
(conversion_operator_declaration "operator" @name body: (_)? @body) @method
(indexer_declaration "this" @name parameters: (_) @signature) @method
(local_function_statement name: (_) @name body: (_)? @body) @function

(property_declaration name: (_) @name) @property
(event_declaration name: (_) @name) @property
(record_declaration (parameter_list (parameter name: (_) @name) @variable))
(field_declaration (variable_declaration (variable_declarator name: (_) @name) @variable))
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name) @variable))
