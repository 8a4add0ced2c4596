(class_declaration name: (_) @name body: (_) @body) @class
(class_declaration (mixin_application_class . (identifier) @name)) @class
(mixin_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(enum_entry name: (_) @name) @variant
(extension_declaration name: (_) @name) @class
(extension_declaration !name class: (type . (type_identifier) @name)) @extension
(extension_type_declaration name: (extension_type_name . (identifier) @name)) @class
(type_alias (type_identifier) @name) @type

(function_declaration signature: (_ name: (_) @name) body: (_) @body) @function
(getter_declaration signature: (_ name: (_) @name) body: (_) @body) @function
(setter_declaration signature: (_ name: (_) @name) body: (_) @body) @function
(external_function_declaration signature: (_ name: (_) @name)) @function
(external_getter_declaration signature: (_ name: (_) @name)) @function
(external_setter_declaration signature: (_ name: (_) @name)) @function
(local_function_declaration (function_signature name: (_) @name) (function_body) @body) @function

; A member's signature is inside a `method_signature` if it has a body, and a `declaration` if not.
([(function_signature name: (_) @name)
  (getter_signature name: (_) @name)
  (setter_signature name: (_) @name)
  (operator_signature "operator" @name)
  (constructor_signature name: (identifier) @name . parameters: (_))
  (constant_constructor_signature name: (identifier) @name . parameters: (_))
  (factory_constructor_signature name: (identifier) @name . parameters: (_))
  (redirecting_factory_constructor_signature name: (identifier) @name . parameters: (_))] @method @signature)

(static_final_declaration name: (_) @name) @variable
(initialized_identifier_list (initialized_identifier name: (_) @name) @variable)

((call_expression function: (identifier) @_runner arguments: (arguments . (string_literal) @name (function_expression))) @test
 (#any-of? @_runner "group" "test" "testWidgets"))
