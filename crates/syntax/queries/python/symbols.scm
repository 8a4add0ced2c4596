(function_definition name: (_) @name ":" @body) @function
(class_definition name: (_) @name ":" @body) @class
(type_alias_statement left: (type [(identifier) (generic_type)] @name)) @type
(assignment left: (identifier) @name) @variable
