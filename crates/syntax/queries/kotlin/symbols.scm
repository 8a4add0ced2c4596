; Where two patterns name the same node, the earlier one wins.
(package_header (identifier) @name) @package
(class_declaration "interface" (type_identifier) @name (class_body)? @body) @interface
(class_declaration "enum" (type_identifier) @name) @enum
(class_declaration (type_identifier) @name (class_body)? @body) @class
(object_declaration (type_identifier) @name) @class
(companion_object (type_identifier) @name) @class
(enum_entry (simple_identifier) @name) @variant
(type_alias (type_identifier) @name) @type
(function_declaration (simple_identifier) @name (function_body)? @body) @function
(secondary_constructor "constructor" @name (function_value_parameters) @signature) @method
(anonymous_initializer "init" @name @signature) @method

(class_parameter (binding_pattern_kind) . (simple_identifier) @name) @variable
(source_file (property_declaration (variable_declaration (simple_identifier) @name)) @variable)
(class_body (property_declaration (variable_declaration (simple_identifier) @name)) @variable)
(enum_class_body (property_declaration (variable_declaration (simple_identifier) @name)) @variable)
