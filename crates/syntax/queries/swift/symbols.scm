; Where two patterns name the same node, the earlier one wins.
(class_declaration declaration_kind: ["class" "actor"] name: (_) @name body: (_) @body) @class
(class_declaration declaration_kind: "struct" name: (_) @name body: (_) @body) @struct
(class_declaration declaration_kind: "enum" name: (_) @name body: (_) @body) @enum
(class_declaration declaration_kind: "extension" name: (_) @qualified body: (_) @body) @extension
(protocol_declaration name: (_) @name body: (_) @body) @interface
(enum_entry name: (simple_identifier) @name) @variant
(typealias_declaration name: (type_identifier) @name) @type
(associatedtype_declaration name: (type_identifier) @name) @type
(macro_declaration (simple_identifier) @name) @macro

(function_declaration
  name: [(simple_identifier) (custom_operator) (bang)
         "!=" "!==" "%" "%=" "&" "*" "*=" "+" "++" "+=" "-" "--" "-=" "/" "/=" "<" "<<" "<=" "=" "==" "===" ">" ">=" ">>" "^" "|" "~"] @name
  body: (_)? @body) @function
(protocol_function_declaration name: [(simple_identifier) (custom_operator)] @name) @method
(init_declaration "init" @name body: (_)? @body) @method
(deinit_declaration "deinit" @name @signature) @method
(subscript_declaration "subscript" @name (computed_property) @body) @method

(property_declaration name: (pattern bound_identifier: (_) @name) computed_value: (_) @body) @property
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @property
(source_file (property_declaration name: (pattern bound_identifier: (_) @name)) @variable)
(class_body (property_declaration name: (pattern bound_identifier: (_) @name)) @variable)
(enum_class_body (property_declaration name: (pattern bound_identifier: (_) @name)) @variable)
