; TypeScript's grammar has another name for this node.
(field_definition
  property: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(field_definition property: (_) @name value: (call_expression) @wrapped) @method
